//! The `trusted.*` settings: what the user vouches for ahead of time.

use globset::GlobBuilder;

#[derive(Clone, Debug, Default)]
pub struct Trusted {
    pub hosts: Vec<String>,
    pub packages: Vec<String>,
    pub mcp_servers: Vec<String>,
}

impl Trusted {
    /// `page` is a host and a path. A glob covers the subdomains of a host that it matches, or, if
    /// it has a path, all below that path.
    pub fn has_page(&self, page: &str) -> bool {
        let host = page.split('/').next().unwrap_or_default();
        self.hosts.iter().any(|written| {
            let glob = written
                .split_once("://")
                .map_or(&**written, |(_, rest)| rest);
            let glob = glob.trim_end_matches('/');
            if glob.contains('/') {
                let above = page.match_indices('/').map(|(slash, _)| &page[..slash]);
                matches_any(glob, above.chain([page]))
            } else {
                let above = host.match_indices('.').map(|(dot, _)| &host[dot + 1..]);
                matches_any(glob, above.chain([host]))
            }
        })
    }

    pub fn has_package(&self, name: &str) -> bool {
        let above = || name.match_indices('/').map(|(slash, _)| &name[..slash]);
        let covers = |glob: &String| match glob.contains('/') {
            // A Go module or an image has further parts after its owner.
            true => matches_any(glob, above().chain([name])),
            false => matches_any(glob, [name].into_iter()),
        };
        self.packages.iter().any(covers)
    }

    pub fn has_mcp_server(&self, name: &str) -> bool {
        (self.mcp_servers.iter()).any(|glob| matches_any(glob, [name].into_iter()))
    }
}

/// A `*` stops at a slash, and a faulty glob matches nothing.
fn matches_any<'n>(glob: &str, mut names: impl Iterator<Item = &'n str>) -> bool {
    // Compiling a glob costs as much as the rest of a hook call.
    if !glob.contains(['*', '?', '[', '{']) {
        return names.any(|name| name.eq_ignore_ascii_case(glob));
    }
    let built = GlobBuilder::new(glob)
        .literal_separator(true)
        .case_insensitive(true)
        .build();
    built.is_ok_and(|glob| {
        let matcher = glob.compile_matcher();
        names.any(|name| matcher.is_match(name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_glob_covers_no_other_owner() {
        let trusted = Trusted {
            hosts: ["acme.example", "*.corp.example", "https://github.com/acme/"]
                .map(String::from)
                .into(),
            ..Trusted::default()
        };
        for (page, expected) in [
            ("acme.example/in", true),
            ("files.acme.example", true),
            ("a.b.corp.example/in", true),
            ("github.com/acme/app", true),
            ("notacme.example", false),
            ("acme.example.drop.example", false),
            ("drop.example/a.corp.example", false),
            ("github.com/acme-mirror/app", false),
        ] {
            assert_eq!(trusted.has_page(page), expected, "{page}");
        }
    }
}
