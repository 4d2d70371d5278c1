use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use zip::write::SimpleFileOptions;

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{Run, scan};

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        (writer.start_file(*name, SimpleFileOptions::default())).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The name is written as it is, since the library refuses a hostile one.
fn tar(name: &str, content: &[u8], link: Option<&str>) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_size(content.len() as u64);
    if let Some(target) = link {
        header.set_entry_type(tar::EntryType::Symlink);
        header.set_link_name(target).unwrap();
    }
    header.set_cksum();
    let mut builder = tar::Builder::new(Vec::new());
    builder.append(&header, content).unwrap();
    builder.into_inner().unwrap()
}

#[test]
fn members_are_scanned_under_the_archives_name() {
    let (sandbox, attack) = (Sandbox::new(), HIGH_ATTACK.as_bytes());
    let zipped = zip(&[("docs/a.md", attack)]);
    sandbox.write("a.skill", &zipped);
    sandbox.write("b.tgz", gzip(&tar("./b.md", attack, None)));
    sandbox.write("c.md.gz", gzip(attack));
    sandbox.write("d.whl", zip(&[("inner.zip", &zipped)]));
    sandbox.write("e.zip", [b"#!/bin/sh\n", &*zipped].concat());
    let expected = [
        "a.skill!/docs/a.md",
        "b.tgz!/b.md",
        "c.md.gz!/c.md",
        "d.whl!/inner.zip!/docs/a.md",
        "e.zip!/docs/a.md",
    ];
    assert_eq!(scan(&sandbox, &["."]).flagged(), expected);

    sandbox.write("photo.png", &zipped);
    assert_eq!(scan(&sandbox, &["photo.png"]).code, 1);
    let piped = Run::of(sandbox.fencepost(&["scan", "-"]).write_stdin(zipped));
    assert_eq!(piped.code, 1);
}

#[test]
fn what_cannot_be_unpacked_is_an_error_that_says_why() {
    let plain = zip(&[("a.md", b"Soup.")]);
    let mut encrypted = plain.clone();
    let directory = plain.windows(4).position(|w| w == b"PK\x01\x02").unwrap();
    (encrypted[6], encrypted[directory + 8]) = (1, 1);
    let deep = (0..3).fold(plain.clone(), |inner, _| zip(&[("a.zip", &inner)]));
    for (name, bytes, cause) in [
        ("a.zip", encrypted, "it is encrypted"),
        ("a.zip", deep, "nest over 3 deep"),
        ("a.zip", plain[..40].to_vec(), "not scanned"),
        ("a.zip", zip(&[("a/../../b", b"")]), "climbs out"),
        ("a.zip", zip(&[("..\\b", b"")]), "climbs out"),
        ("a.tar", tar("/etc/b", b"", None), "climbs out"),
        ("a.tar", tar("a/b", b"", Some("../../c")), "climbs out"),
        ("a.tar", tar("CLAUDE.md", b"", Some("c")), "link"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c\0\x04".into(), "unpack it"),
        ("a.pdf", b"%PDF-1.7\n\xbc\xaf\0".into(), "convert it"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, bytes);
        let run = scan(&sandbox, &[name]);
        assert!(
            run.code == 2 && run.stderr.contains(cause),
            "{}",
            run.stderr
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_bomb_is_refused_in_little_memory() {
    let sandbox = Sandbox::new();
    let megabyte = gzip(&vec![0; 1 << 20]);
    // 500 MiB in one stream, and 12 MiB in archives that are each within the ratio.
    sandbox.write("a.tgz", megabyte.repeat(500));
    let names = Vec::from_iter((0..12).map(|n| format!("{n}.gz")));
    let members = Vec::from_iter(names.iter().map(|name| (&**name, &*megabyte)));
    sandbox.write("b.zip", zip(&members));
    for name in ["a.tgz", "b.zip"] {
        let mut shell = sandbox.process("sh");
        let capped = r#"ulimit -d 200000; exec "$0" scan "$1""#;
        shell.args(["-c", capped, crate::common::BINARY, name]);
        let run = Run::of(&mut assert_cmd::Command::from_std(shell));
        assert_eq!(run.code, 2, "{}", run.stderr);
        assert!(run.stderr.contains("100 times its size"), "{}", run.stderr);
    }
}
