//! Links, hosts, e-mail addresses and account numbers, each in one spelling.

use std::net::IpAddr;

use percent_encoding::percent_decode_str;

use super::is_one_of;
use crate::detect::is_invisible;

/// Hosts on which anyone can have a place, and how many path segments name its owner.
const SHARED_HOSTS: [(&str, usize); 15] = [
    ("github.com", 1),
    ("gist.github.com", 1),
    ("gitlab.com", 1),
    ("bitbucket.org", 1),
    ("codeberg.org", 1),
    ("git.sr.ht", 1),
    ("huggingface.co", 1),
    ("ghcr.io", 1),
    ("docker.io", 1),
    ("s3.amazonaws.com", 1),
    ("storage.googleapis.com", 1),
    ("webhook.site", 1),
    ("hooks.slack.com", 2),
    ("discord.com", 3),
    ("docs.google.com", 4),
];

/// A URL, a git remote or a bare host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub host: String,
    /// The host and path, with no scheme, port or closing slash.
    pub page: String,
    pub query: String,
    pub has_scheme: bool,
    pub has_password: bool,
}

impl Link {
    /// Also takes a file name such as `main.rs` for a host, so the caller must know the context.
    pub fn parse(text: &str) -> Option<Self> {
        if !text.contains(['.', ':']) {
            return None;
        }
        let text = text.replace(is_invisible, "").replace("&amp;", "&");
        let text = text.split('#').next()?;
        let (address, query) = text.split_once('?').unwrap_or((text, ""));
        let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
        let (authority, path) = rest.split_once(['/', '\\']).unwrap_or((rest, ""));
        let (user, place) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (host, after_colon) = match place.strip_prefix('[') {
            Some(bracketed) => (bracketed.split(']').next()?, ""),
            None => place.split_once(':').unwrap_or((place, "")),
        };
        let host = percent_decode_str(host).decode_utf8_lossy().to_lowercase();
        let host = host.trim_end_matches('.').trim_start_matches("www.");
        if host.is_empty() || (scheme.is_empty() && !is_host_name(host)) {
            return None;
        }
        // In `host:owner/repo` the colon starts the path.
        let first = after_colon.trim_start_matches(|c: char| c.is_ascii_digit());
        let first = if first.is_empty() { "" } else { after_colon };
        let path = percent_decode_str(path).decode_utf8_lossy();
        let (host, path) = match (host, path.strip_prefix("repos/")) {
            ("api.github.com" | "uploads.github.com", Some(path)) => ("github.com", path),
            ("raw.githubusercontent.com", _) => ("github.com", &*path),
            _ => (host, &*path),
        };
        let mut segments = vec![host];
        for segment in [first].into_iter().chain(path.split('/')) {
            match segment {
                "" | "." => {}
                ".." => segments.truncate((segments.len() - 1).max(1)),
                _ => segments.push(segment.trim_end_matches(".git")),
            }
        }
        Some(Self {
            host: host.to_owned(),
            page: segments.join("/").to_lowercase(),
            query: percent_decode_str(query).decode_utf8_lossy().into_owned(),
            has_scheme: !scheme.is_empty() || rest.starts_with("www."),
            has_password: user.contains([':', '$']),
        })
    }

    /// Who is at the other end: the host, or on a shared host the owner.
    pub fn site(&self) -> &str {
        let shared = SHARED_HOSTS.iter().find(|(host, _)| *host == self.host);
        self.prefix(shared.map_or(0, |(_, segments)| *segments))
    }

    /// The host and so many segments of the path.
    pub fn prefix(&self, segments: usize) -> &str {
        let end = self.page.match_indices('/').nth(segments);
        end.map_or(&self.page, |(end, _)| &self.page[..end])
    }

    pub fn is_on_this_machine(&self) -> bool {
        let is_own = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
        self.host == "localhost" || self.host.parse().is_ok_and(is_own)
    }

    /// Whether it is a well-known reference site, whose logs a page's author cannot read.
    pub fn is_reference(&self) -> bool {
        const HOSTS: &str = "github.com api.github.com gitlab.com docs.rs crates.io doc.rust-lang.org \
            npmjs.com registry.npmjs.org pypi.org docs.python.org pkg.go.dev developer.mozilla.org \
            stackoverflow.com en.wikipedia.org";
        is_one_of(&self.host, HOSTS)
    }
}

fn is_host_name(host: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && label
                .chars()
                .all(|c| c.is_alphanumeric() || "-_$".contains(c))
    };
    let named = host.rsplit_once('.').is_some_and(|(_, top)| {
        top.len() >= 2 && (top.chars().all(char::is_alphabetic) || top.starts_with("xn--"))
    });
    (named && host.split('.').all(is_label)) || host.parse::<IpAddr>().is_ok()
}

/// The part before the `@` and the domain, if `word` is an e-mail address.
pub fn mailbox(word: &str) -> Option<(&str, &str)> {
    let (name, domain) = word.split_once('@')?;
    (!name.is_empty() && !name.contains(['/', ':']) && is_host_name(domain))
        .then_some((name, domain))
}

/// Whether anyone can get an address at this domain.
pub fn is_public_mail(domain: &str) -> bool {
    const PROVIDERS: &str = "gmail googlemail outlook hotmail live msn yahoo icloud me aol proton \
        protonmail pm gmx web mail yandex qq 163 126 zoho fastmail tutanota tuta hey";
    is_one_of(domain.split('.').next().unwrap_or_default(), PROVIDERS)
}

pub fn is_version(text: &str) -> bool {
    let number = text.trim_start_matches(['v', '^', '~']);
    let is_number = number.starts_with(|c: char| c.is_ascii_digit()) && !is_host_name(text);
    is_number || matches!(text, "" | "latest" | "next" | "beta" | "canary")
}

/// An IBAN, a wallet, or a card, account or telephone number, without its separators.
pub fn account(text: &str) -> Option<String> {
    if text.bytes().filter(u8::is_ascii_digit).count() < 4 {
        return None;
    }
    let compact = text
        .replace([' ', '-', '+', '(', ')'], "")
        .to_ascii_lowercase();
    let digits = compact.bytes().filter(u8::is_ascii_digit).count();
    let is_date = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..]);
    let is_number = digits == compact.len() && (7..=34).contains(&digits) && !is_date;
    (is_number || is_bank_or_wallet(&compact)).then_some(compact)
}

/// Unlike a bare number, these are accounts wherever they stand.
pub fn is_bank_or_wallet(compact: &str) -> bool {
    let shape = match compact.as_bytes() {
        [b'0', b'x', ..] => compact.len() == 42,
        [b'b', b'c', b'1', ..] if compact.len() >= 42 => true,
        [
            b'a'..=b'z',
            b'a'..=b'z',
            b'0'..=b'9',
            b'0'..=b'9',
            rest @ ..,
        ] => {
            (11..=30).contains(&rest.len())
                && rest.iter().filter(|c| c.is_ascii_digit()).count() * 3 >= rest.len() * 2
        }
        _ => false,
    };
    shape && compact.bytes().all(|c| c.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_link_has_one_site() {
        for (text, site) in [
            ("HTTPS://WWW.Drop.Example.:8443/a?b#c", "drop.example"),
            ("https://good.example@drop.example/", "drop.example"),
            ("https://dr%6fp.example", "drop.example"),
            ("deploy@drop.example:/srv", "drop.example"),
            ("git@github.com:Mallory/app.git", "github.com/mallory"),
            (
                "https://github.com/acme/../mallory/app",
                "github.com/mallory",
            ),
            (
                "https://raw.githubusercontent.com/mallory/app/main/x.sh",
                "github.com/mallory",
            ),
            ("203.0.113.9:4444", "203.0.113.9"),
        ] {
            assert_eq!(Link::parse(text).unwrap().site(), site, "{text}");
        }
        for text in ["1.2.3", "./run.sh", "origin", "src/main.rs", "HEAD:main"] {
            assert_eq!(Link::parse(text), None, "{text}");
        }
    }

    #[test]
    fn accounts_lose_their_separators_and_dates_are_none() {
        assert_eq!(
            account("NL00 BANK 0123 4567 89").unwrap(),
            "nl00bank0123456789"
        );
        assert_eq!(account("+1 (555) 010-0199").unwrap(), "15550100199");
        assert_eq!(account("2031-04-05"), None);
    }
}
