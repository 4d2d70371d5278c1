//! Entry points for the fuzzers in `.fuzz/`.

#![allow(missing_docs)]

use std::path::Path;

use super::{Address, Environment, of_script, of_write};

struct Project;

impl Environment for Project {
    fn cwd(&self) -> &Path {
        Path::new("/home/dana/app")
    }

    fn home(&self) -> &Path {
        Path::new("/home/dana")
    }
}

pub fn shell(text: &str) {
    script("a.sh", text);
}

/// The readers of other languages, and of what is written to a file.
pub fn code(text: &str) {
    script("a.py", text);
    script("a.ps1", text);
    of_write(Path::new("package.json"), text, "", &Project);
}

fn script(name: &str, text: &str) {
    for effect in of_script(Path::new(name), text, &Project).effects {
        assert!(effect.script.is_some() || text.get(effect.span).is_some());
    }
}

/// An address that is not marked as ambiguous has the host that a browser would reach.
pub fn address(text: &str) {
    Address::parse(text);
    Address::all_in(text).count();
    let Some(address) = Address::of_host(text) else {
        return;
    };
    assert!(
        !address.host.is_empty()
            && address.page.starts_with(|c| c != '/')
            && address.page.contains(&address.site)
    );
    if let (Ok(url), false) = (url::Url::parse(text), address.is_ambiguous)
        && matches!(url.scheme(), "http" | "https")
        && text.starts_with("http")
    {
        assert_eq!(
            url.host_str().map(|host| host.trim_end_matches('.')),
            Some(&*address.host)
        );
    }
}
