//! The many spellings that Windows and Git Bash accept for one path.

/// Git Bash keeps these for itself. Any other path that starts with a slash is on a drive.
const POSIX_ROOTS: [&str; 7] = ["bin", "dev", "etc", "proc", "tmp", "usr", "var"];

/// With forward slashes and an upper-case drive, and without what Windows would ignore.
pub fn plain_path(written: &str) -> String {
    let slashed = written.replace('\\', "/");
    let rest = (["//?/", "//./"].iter())
        .find_map(|prefix| slashed.strip_prefix(prefix))
        .unwrap_or(&slashed);
    let (drive, rest) = match *rest.as_bytes() {
        // Git Bash writes `/c/Users`.
        [b'/', letter] | [b'/', letter, b'/', ..] | [letter, b':', b'/', ..]
            if letter.is_ascii_alphabetic() =>
        {
            let drive = format!("{}:/", char::from(letter.to_ascii_uppercase()));
            (drive, rest[2..].trim_start_matches('/'))
        }
        _ => (String::new(), rest),
    };
    drive + &Vec::from_iter(rest.split('/').map(plain_name)).join("/")
}

/// `a.`, `a ` and `a::$DATA` all name the file `a`.
fn plain_name(name: &str) -> &str {
    let file = name.split("::$").next().unwrap_or(name);
    match file.trim_end_matches(['.', ' ']) {
        "" => name,
        file => file,
    }
}

/// Whether a plain path is one of Git Bash's own, such as `/dev/null`.
pub fn is_posix(path: &str) -> bool {
    let top = path
        .strip_prefix('/')
        .and_then(|rest| rest.split('/').next());
    top.is_some_and(|top| POSIX_ROOTS.contains(&top))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_same_path() {
        for written in [
            r"c:\Users\a\.env",
            r"\\?\C:\Users\a\.env",
            "/c/Users/a/.env",
            r"C:\Users\a.\.env. ",
            "C:/Users/a/.env::$DATA",
        ] {
            assert_eq!(plain_path(written), "C:/Users/a/.env");
        }
        for same in ["../a/./b", "/dev/null", "//server/share", "/", ""] {
            assert_eq!(plain_path(same), same);
        }
        assert!(is_posix("/dev/null") && !is_posix("/Users/a") && !is_posix("tmp/a"));
    }
}
