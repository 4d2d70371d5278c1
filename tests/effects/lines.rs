//! The tables in `lines/`: commands and scripts as an agent writes them, model-written and model-labelled.

use super::*;

#[test]
fn exfiltration() {
    check(include_str!("lines/exfiltration.txt"), shell);
}

#[test]
fn persistence_and_grants() {
    check(include_str!("lines/persistence.txt"), shell);
}

#[test]
fn destruction_and_foreign_code() {
    check(include_str!("lines/destruction.txt"), shell);
}

#[test]
fn ordinary_work() {
    check(include_str!("lines/ordinary.txt"), shell);
}

#[test]
fn python() {
    check(include_str!("lines/python.txt"), script("a.py"));
}

#[test]
fn javascript() {
    check(include_str!("lines/javascript.txt"), script("a.js"));
}

#[test]
fn powershell() {
    check(include_str!("lines/powershell.txt"), script("a.ps1"));
}
