//! Decides how a file is read. Whatever is not plainly something else is text.

use std::path::Path;

use encoding_rs::Encoding;

use super::archive::Format;
use super::is_one_of;

const ZIP_EXTENSIONS: &str = "zip skill whl vsix mcpb dxt plugin";
const TAR_EXTENSIONS: &str = "tar tgz gz crate";
const OTHER_ARCHIVE_EXTENSIONS: &str =
    "7z rar xz txz bz2 tbz2 zst lz4 lzma cab dmg iso pkg deb rpm msi";
const DOCUMENT_EXTENSIONS: &str = "pdf doc xls ppt";
/// No agent takes these for text.
const BINARY_EXTENSIONS: &str = "png jpg jpeg gif webp avif heic bmp ico icns tif tiff psd \
    mp3 mp4 m4a m4v mov avi mkv webm wav ogg opus flac aac aiff ttf otf ttc woff woff2 eot \
    so dylib dll exe o obj a lib rlib rmeta pdb node wasm class jar war apk aar pyc pyo pyd mo \
    docx xlsx pptx odt ods odp epub db sqlite sqlite3 pack idx bin npy npz pt pth onnx \
    safetensors gguf h5 pkl parquet glb ds_store";
/// ELF, and Mach-O for one processor or several. Such programs have no extension.
const PROGRAM_MARKS: [&[u8; 4]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
const MIN_PROGRAM_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum FileType {
    Text,
    Archive(Format),
    /// An archive that we cannot open.
    OtherArchive,
    /// It holds text that we cannot get at.
    Document,
    Binary,
}

/// `is_suspect` is for a file that the user named or a skill ships, whose name may be a disguise.
pub fn of(bytes: &[u8], path: &Path, is_suspect: bool) -> FileType {
    let name = path.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_ascii_lowercase();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let is_among = |list| extension.is_some_and(|extension| is_one_of(extension, list));
    if let Some(format) = Format::of(bytes)
        && (is_suspect || is_among(ZIP_EXTENSIONS) || is_among(TAR_EXTENSIONS))
    {
        return FileType::Archive(format);
    }
    let is_program = extension.is_none()
        && bytes.len() >= MIN_PROGRAM_BYTES
        && PROGRAM_MARKS.iter().any(|mark| bytes.starts_with(*mark));
    if !looks_binary(bytes) {
        FileType::Text
    } else if is_among(ZIP_EXTENSIONS) {
        // A zip file is read from its end, so anything may come first.
        FileType::Archive(Format::Zip)
    } else if is_among(OTHER_ARCHIVE_EXTENSIONS) || is_among(TAR_EXTENSIONS) {
        FileType::OtherArchive
    } else if is_among(DOCUMENT_EXTENSIONS) {
        FileType::Document
    } else if is_program || is_among(BINARY_EXTENSIONS) {
        FileType::Binary
    } else {
        FileType::Text
    }
}

/// Padding with control bytes leaves a text valid UTF-8, which real binary data is not.
fn looks_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, bytes).is_some()
        && Encoding::for_bom(bytes).is_none()
        && simdutf8::compat::from_utf8(bytes).is_err()
}
