//! Links the release binary statically on Linux, also under a plain `cargo install`.
//!
//! Loading libc and relocating the binary would cost more than scanning a 4 KB file. Cargo lets a
//! package ask for neither `crt-static` nor a relocation model, so this talks to the linker itself.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::Result;

/// Each shared library that Rust asks for, and the archives that stand in for it.
const STAND_INS: [(&str, &str); 3] = [
    ("libgcc_s.so", "-l:libgcc_eh.a -l:libgcc.a"),
    ("libm.so", "-l:libm.a"),
    ("libc.so", "-l:libc.a -l:libgcc_eh.a -l:libgcc.a"),
];

pub fn statically(out: &Path) -> Result<()> {
    println!("cargo::rerun-if-env-changed=FENCEPOST_DYNAMIC");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    let is_wanted = setting("PROFILE") == "release"
        && setting("TARGET").ends_with("-linux-gnu")
        && setting("TARGET") == setting("HOST")
        && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
        && env::var_os("FENCEPOST_DYNAMIC").is_none();
    if !is_wanted {
        return Ok(());
    }
    let directory = out.join("static");
    fs::create_dir_all(&directory)?;
    for (library, archives) in STAND_INS {
        fs::write(directory.join(library), format!("GROUP({archives})"))?;
    }
    let script = directory.join("order.ld");
    fs::write(&script, order_script())?;
    let arguments = [
        format!("-L{}", directory.display()),
        "-static".into(),
        "-no-pie".into(),
        format!("-T{}", script.display()),
    ];
    // Not every linker takes the script.
    for arguments in [&arguments[..], &arguments[..3]] {
        if works(&directory, arguments)? {
            arguments
                .iter()
                .for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
            break;
        }
    }
    Ok(())
}

/// Puts the code of a clean call side by side, so that the kernel maps few pages for it.
fn order_script() -> String {
    let functions = include_str!("hot-functions.txt").lines();
    let sections = String::from_iter(functions.map(|name| format!(".text*{name}*\n")));
    format!("SECTIONS {{ .text.hot : {{ *({sections}) }} }} INSERT BEFORE .text;\n")
}

/// Some systems lack a static libc. There the binary is linked as usual, and starts more slowly.
fn works(directory: &Path, arguments: &[String]) -> Result<bool> {
    let (source, program) = (directory.join("probe.rs"), directory.join("probe"));
    fs::write(
        &source,
        "fn main() { std::thread::spawn(|| panic!()).join().unwrap_err(); }",
    )?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(&source).arg("-o").arg(&program);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(
        arguments
            .iter()
            .map(|argument| format!("-Clink-arg={argument}")),
    );
    let succeeds = |command: &mut Command| command.output().is_ok_and(|run| run.status.success());
    Ok(succeeds(&mut rustc) && succeeds(&mut Command::new(program)))
}
