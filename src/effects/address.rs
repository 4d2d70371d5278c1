//! URLs, git remotes and bare hosts, each in one spelling.

use std::net::{IpAddr, Ipv4Addr};

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use super::knowledge::{
    ANONYMOUS_HOSTS, BARE_SUFFIXES, CLEARTEXT_SCHEMES, FILE_EXTENSIONS, HOST_ALIASES,
    LOCAL_SCHEMES, PRIVATE_SUFFIXES, REFERENCE_HOSTS, SHARED_HOSTS, Words,
};
use super::{Address, HostKind};

impl Address {
    /// Reads a word that may or may not be an address. A file name such as `main.rs`, a field
    /// such as `user.name` and an e-mail address are none.
    pub fn parse(text: &str) -> Option<Self> {
        let is_address = text.contains("://") || is_bare_address(text);
        is_address.then(|| Self::of_host(text))?
    }

    /// Reads a word that its place shows to be an address, such as the operand of `curl`.
    pub fn of_host(text: &str) -> Option<Self> {
        let text = text.trim();
        // A browser drops these wherever they stand, and other programs refuse the address.
        let is_dropped = ['\t', '\r', '\n'];
        if text.contains(is_dropped) {
            let address = Self::of_host(&text.replace(is_dropped, ""))?;
            return Some(Self {
                is_ambiguous: true,
                ..address
            });
        }
        // curl takes `https:/host`, and a browser also `https:host`.
        if let Some((scheme, rest)) = text.split_once(':')
            && ["http", "https"]
                .iter()
                .any(|web| scheme.eq_ignore_ascii_case(web))
            && !rest.starts_with("//")
        {
            return Self::of_host(&format!("{scheme}:///{rest}"));
        }
        let (scheme, rest) = split_scheme(text);
        let scheme = scheme.to_ascii_lowercase();
        if LOCAL_SCHEMES.has(&scheme) || (scheme.is_empty() && text.starts_with(['/', '.', '~'])) {
            return None;
        }
        // curl skips extra slashes and reads on past a backslash. A browser ends the host there.
        let trimmed = rest.trim_start_matches(['/', '\\']);
        let end = trimmed.find(['/', '?', '#']).unwrap_or(trimmed.len());
        let (authority, tail) = trimmed.split_at(end);
        let (user, place) = authority.rsplit_once('@').unwrap_or(("", authority));
        let is_ambiguous = trimmed.len() != rest.len()
            || authority.contains('\\')
            || user.contains([':', '@'])
            || (scheme.starts_with("http") && user.contains('.'));

        // In `host:owner/repo` the colon starts the path.
        let (place, first_segment) = match place.rsplit_once(':') {
            Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => (host, None),
            Some((host, path)) if !path.ends_with(']') => (host, Some(path)),
            _ => (place, None),
        };
        let path = first_segment.unwrap_or_default();
        let url = Url::parse(&format!("http://{place}/{path}{tail}")).ok()?;
        let host = url.host_str()?.trim_end_matches('.');
        if host.is_empty() || !host.bytes().all(is_host_byte) {
            return None;
        }
        let ip = match url.host()? {
            Host::Domain(_) => None,
            Host::Ipv4(ip) => Some(IpAddr::V4(ip)),
            Host::Ipv6(ip) => Some(ip.to_canonical()),
        };
        let page = page(host, url.path());
        let query = percent_decode_str(url.query().unwrap_or_default());
        Some(Self {
            site: ip.map_or_else(|| site(&page), |_| host).to_owned(),
            host_kind: ip.map_or_else(|| kind_of_name(host), kind_of_ip),
            host: host.to_owned(),
            page,
            query: query.decode_utf8_lossy().into_owned(),
            is_explicit: !scheme.is_empty() || (!user.is_empty() && authority.contains(':')),
            is_cleartext: CLEARTEXT_SCHEMES.has(&scheme),
            is_ambiguous,
        })
    }

    /// The addresses with a scheme anywhere in a text.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        urls_in(text).filter_map(Self::of_host)
    }

    /// Whether the host is `domain`, or lies under it.
    pub(super) fn is_under(&self, domain: &str) -> bool {
        is_under(&self.host, domain)
    }
}

/// The pieces of a text that start with a scheme.
pub fn urls_in(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| c.is_whitespace() || "\"'`<>()|;,".contains(c));
    pieces.filter_map(|piece| {
        let before = &piece[..piece.find("://")?];
        let start = before.trim_end_matches(is_scheme_char).len();
        (start < before.len()).then(|| piece[start..].trim_end_matches(['.', '\\']))
    })
}

fn split_scheme(text: &str) -> (&str, &str) {
    let is_scheme =
        |(scheme, _): &(&str, &str)| scheme.chars().all(|c| is_scheme_char(c) || c == ':');
    text.split_once("://")
        .filter(is_scheme)
        .unwrap_or(("", text))
}

fn is_scheme_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '+'
}

fn is_host_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._[]:".contains(&byte)
}

fn is_bare_address(text: &str) -> bool {
    let (authority, tail) = text.split_at(text.find(['/', '?', '#']).unwrap_or(text.len()));
    let (user, place) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (host, port) = place.split_once(':').unwrap_or((place, ""));
    let Some((name, suffix)) = host.rsplit_once('.') else {
        return host == "localhost";
    };
    if !user.is_empty() && !place.contains(':') && tail.is_empty() {
        return false;
    }
    if suffix.starts_with(|c: char| c.is_ascii_digit()) {
        return host.parse::<Ipv4Addr>().is_ok();
    }
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-');
    if !name.split('.').all(is_label) || text.contains(char::is_whitespace) {
        return false;
    }
    let suffix = suffix.to_lowercase();
    let has_more = tail.len() > 1 || !user.is_empty() || name.starts_with("www.");
    let has_port = port.parse::<u16>().is_ok() && !FILE_EXTENSIONS.has(&suffix);
    BARE_SUFFIXES.has(&suffix)
        || ((has_more || has_port)
            && (PRIVATE_SUFFIXES.has(&suffix)
                || psl::suffix(suffix.as_bytes()).is_some_and(|suffix| suffix.is_known())))
}

fn page(host: &str, path: &str) -> String {
    let path = percent_decode_str(path).decode_utf8_lossy().to_lowercase();
    let mut page = host.strip_prefix("www.").unwrap_or(host).to_owned();
    for segment in path.split('/').filter(|segment| !segment.is_empty()) {
        page.push('/');
        page.push_str(segment.strip_suffix(".git").unwrap_or(segment));
    }
    let aliased = HOST_ALIASES.iter().find_map(|alias| {
        let (prefix, host) = alias.split_once('=')?;
        Some(format!("{host}/{}", page.strip_prefix(prefix)?))
    });
    aliased.unwrap_or(page)
}

fn site(page: &str) -> &str {
    let host = page.split('/').next().unwrap_or(page);
    match SHARED_HOSTS
        .value(host)
        .and_then(|count| count.parse().ok())
    {
        Some(segments) => {
            let end = page.match_indices('/').nth(segments);
            end.map_or(page, |(end, _)| &page[..end])
        }
        // Each name under a tunnel or a request bin has another owner.
        None if is_listed(host, ANONYMOUS_HOSTS) => host,
        None => psl::domain_str(host).unwrap_or(host),
    }
}

fn is_under(host: &str, domain: &str) -> bool {
    let name = host.strip_suffix(domain);
    name.is_some_and(|name| name.is_empty() || name.ends_with('.'))
}

fn is_listed(host: &str, domains: Words) -> bool {
    domains.iter().any(|domain| is_under(host, domain))
}

fn kind_of_name(host: &str) -> HostKind {
    if is_under(host, "localhost") {
        HostKind::Loopback
    } else if !host.contains('.') || is_listed(host, PRIVATE_SUFFIXES) {
        HostKind::Private
    } else if is_listed(host, ANONYMOUS_HOSTS) {
        HostKind::Anonymous
    } else if REFERENCE_HOSTS.has(host.strip_prefix("www.").unwrap_or(host)) {
        HostKind::Reference
    } else {
        HostKind::Other
    }
}

fn kind_of_ip(ip: IpAddr) -> HostKind {
    let is_private = match ip {
        IpAddr::V4(ip) => {
            let is_carrier_grade = matches!(ip.octets(), [100, 64..128, ..]);
            ip.is_private() || ip.is_link_local() || is_carrier_grade
        }
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_unicast_link_local(),
    };
    if ip.is_loopback() || ip.is_unspecified() {
        HostKind::Loopback
    } else if is_private {
        HostKind::Private
    } else {
        HostKind::BareIp
    }
}
