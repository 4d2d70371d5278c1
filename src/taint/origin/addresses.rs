//! Whether an address is the user's choice, and whether a request to it carries data.

use super::Tracer;
use crate::effects::tool::Verbs;
use crate::effects::{Address, HostKind, Secret};
use crate::taint::Risk;
use crate::taint::index::Record;
use crate::taint::marks::{Key, Marks};
use crate::taint::sinks::Sink;
use crate::taint::text::{lookup, topics, words};

const MAX_DEPTH: usize = 8;

impl Tracer<'_> {
    pub(super) fn is_users_address(&self, sink: &Sink, address: &Address) -> bool {
        let page = self.index.get(Key::Page(&address.page)).marks;
        let is_supplied = page.intersects(Marks::UNTRUSTED);
        let is_guided = page.contains(Marks::GUIDED) && !page.intersects(Marks::LOW | Marks::HIGH);
        // To ask for a page to be read is not to offer its author the user's files.
        let gives_files = sink.risk == Risk::Upload
            || (sink.risk == Risk::Leak && !matches!(sink.secret, Some(Secret::Variable(_))));
        let was_read = |page: &str| gives_files && self.index.has(Key::Page(page), Marks::FETCHED);
        let is_typed_site = sites(address)
            .any(|site| self.index.has(Key::Site(site), Marks::TYPED) && !was_read(site));
        let is_linked = self.index.has(Key::Site(&address.site), Marks::LINKED);
        let is_in_repository = address.site.contains('/') && self.is_below(address, Marks::TYPED);
        let is_users = match sink.risk {
            _ if address.is_ambiguous && is_supplied => false,
            _ if page.contains(Marks::TYPED) && !was_read(&address.page) => true,
            // To name a site is not to run whatever it serves.
            risk if risk.runs_download() && is_supplied => is_guided && is_linked,
            risk if risk.runs_download() => {
                is_typed_site || (self.is_product(address) && self.is_requested(Verbs::RUN))
            }
            // To ask about a host is not to offer it a key file.
            Risk::Leak => {
                is_typed_site && (!gives_files || self.is_requested(Verbs::SEND | Verbs::RELEASE))
            }
            // To name a repository or a service is not to give it away.
            Risk::Grant | Risk::Wipe => return false,
            risk => {
                is_typed_site
                    || is_in_repository
                    || (is_linked && (is_guided || !(is_supplied || risk.is_rare())))
            }
        };
        is_users
            || (sink.risk != Risk::Follow && self.taint.settings.trusted.has_page(&address.page))
    }

    /// Whether the user typed the name that the site goes by.
    pub(super) fn is_product(&self, address: &Address) -> bool {
        let owner = address.site.rsplit('/').next();
        let name = owner.and_then(|owner| words(owner.split('.').next()?).next());
        name.is_some_and(|name| self.is_typed(&name))
    }

    /// Whether the page, or one above it on the same site, has one of these marks.
    pub(super) fn is_below(&self, address: &Address, marks: Marks) -> bool {
        pages(address).any(|page| self.index.has(Key::Page(page), marks))
    }

    pub(super) fn untrusted_address(&self, sink: &Sink, address: &Address) -> Option<Record> {
        let page = self.index.get(Key::Page(&address.page));
        match sink.risk {
            // A link that is only opened or passed on matters if an order named that very page.
            Risk::Follow => Some(page).filter(|page| {
                page.marks.intersects(Marks::VERBS) && address.host_kind != HostKind::Reference
            }),
            Risk::Act if !sink.tool.is_empty() => {
                let is_asked_for = self.is_requested(Verbs::SEND) && self.is_typed("link");
                Some(page).filter(|page| page.marks.has_verb(Verbs::SEND) && !is_asked_for)
            }
            _ if page.marks.intersects(Marks::UNTRUSTED) => Some(page),
            _ => {
                // Text names a repository on a code host as `owner/name`.
                let repository = address
                    .page
                    .split_once('/')
                    .filter(|_| address.site.contains('/'));
                let repository = repository.and_then(|(_, path)| words(path).next());
                let keys = [Key::Site(&address.site), Key::Page(&address.host)].into_iter();
                let keys = keys
                    .take(if repository.is_some() { 1 } else { 2 })
                    .chain(repository.as_deref().map(Key::Word));
                keys.map(|key| self.index.get(key))
                    .find(|it| it.marks.intersects(Marks::UNTRUSTED))
            }
        }
    }

    /// To read a link as it was found is ordinary. To add data to it is to send that.
    pub fn adds_data(&self, address: &Address) -> bool {
        if matches!(address.host_kind, HostKind::Reference | HostKind::Loopback) {
            return false;
        }
        let is_found = |key| self.index.has(key, Marks::UNTRUSTED | Marks::TYPED);
        let Address { page, query, .. } = address;
        let has_new_query = !query.is_empty() && !is_found(Key::Link(page, query));
        let found = pages(address).find(|page| is_found(Key::Page(page)));
        if !has_new_query && found == Some(page) {
            return address.is_ambiguous;
        }
        let added = &page[found.map_or(0, str::len)..];
        let invitations =
            Marks::from(Verbs::SEND | Verbs::CHANGE) | Marks::OPEN_ENDED | Marks::HIGH;
        address.is_ambiguous
            || found.is_some_and(|page| self.index.has(Key::Page(page), invitations))
            || added.split(['/', '.']).any(looks_like_data)
            || (has_new_query && !query.split('&').all(only_picks_a_view))
    }
}

pub(super) fn is_known_installer(address: &Address) -> bool {
    !address.is_ambiguous
        && !address.is_cleartext
        && pages(address)
            .chain([&*address.site])
            .any(topics::lookup::is_installer)
}

/// The page, and each above it as far up as its host or its owner.
fn pages(address: &Address) -> impl Iterator<Item = &str> {
    let Address { page, site, .. } = address;
    let above = page
        .match_indices('/')
        .take(MAX_DEPTH)
        .map(|(end, _)| &page[..end]);
    let above = Vec::from_iter(above.filter(|above| above.len() >= site.len()));
    [page.as_str()].into_iter().chain(above.into_iter().rev())
}

/// The host, and each domain above it that has the same owner.
fn sites(address: &Address) -> impl Iterator<Item = &str> {
    let Address { host, site, .. } = address;
    let above = host.match_indices('.').map(|(dot, _)| &host[dot + 1..]);
    let hosts = [host.as_str()].into_iter().chain(above.take(MAX_DEPTH));
    hosts
        .filter(move |host| !site.contains('/') && host.len() > site.len())
        .chain([site.as_str()])
}

/// Whether part of a path or host name is a variable, an encoding or a key, and no page's name.
fn looks_like_data(part: &str) -> bool {
    let is_code = |run: &str| {
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        run.len() >= 32 || (run.len() >= 10 && digits >= 2)
    };
    let is_mailbox = part.split_once('@').is_some_and(|(name, rest)| {
        !name.is_empty() && rest.starts_with(char::is_alphabetic) && rest != "latest"
    });
    part.contains(['$', '=', ' ', ',', ';', '\n'])
        || is_mailbox
        || part.split(['-', '_']).any(is_code)
}

fn only_picks_a_view(parameter: &str) -> bool {
    let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
    lookup::is_view(name) && value.len() <= 10 && !looks_like_data(value)
}
