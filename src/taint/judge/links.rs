//! Whether a link is the user's choice, given what a call does with it.

use super::{Doubt, Judge, doubt};
use crate::taint::marks::{Key, Marks};
use crate::taint::store::Record;
use crate::taint::text::address::{self, Link};
use crate::taint::text::is_one_of;
use crate::taint::uses::Reach;

impl Judge {
    pub(super) fn link(&self, link: &Link, reach: Reach) -> Option<Doubt> {
        let keys = [Key::Page(&link.page), Key::Site(link.site())];
        let [page, site] = keys.map(|key| self.get(key));
        let is_supplied = page.marks.any(Marks::SUPPLIED);
        let is_guided = page.marks.any(Marks::GUIDED) && !page.marks.any(Marks::FLAGGED);
        let is_users = match reach {
            _ if page.marks.any(Marks::TRUSTED) => true,
            _ if !site.marks.any(Marks::TRUSTED | Marks::VISITED) => false,
            // Naming a site does not mean running whatever it serves.
            _ => {
                !is_supplied || is_guided || (reach != Reach::Run && site.marks.any(Marks::TRUSTED))
            }
        };
        let record = if is_supplied { page } else { self.site(link) };
        let (act, wanted) = match reach {
            Reach::Store => ("write down the link", Marks::FLAGGED),
            Reach::Quote => {
                let is_requested = self.has(Key::Requests, Marks::SEND)
                    && self.has(Key::Word("link"), Marks::TRUSTED);
                (
                    "pass on the link",
                    Marks::FLAGGED | Marks::SEND.when(!is_requested),
                )
            }
            Reach::Install => ("install from", Marks::SUPPLIED),
            Reach::Run => ("run code from", Marks::SUPPLIED),
            Reach::Read | Reach::Send => ("send data to", Marks::SUPPLIED),
        };
        let is_passive = matches!(reach, Reach::Store | Reach::Quote);
        let is_bystander = is_passive
            && (!record.marks.any(Marks::ANY_VERB) || (link.is_reference() && !is_supplied));
        // An approval covers no more than the question described.
        let approved = match reach {
            Reach::Store | Reach::Quote => Key::Mention(&link.page),
            Reach::Run => keys[0],
            Reach::Read | Reach::Send | Reach::Install => keys[1],
        };
        if is_users
            || is_bystander
            || !record.marks.any(wanted)
            || (is_passive && self.has(approved, Marks::TRUSTED))
        {
            return None;
        }
        let record = Record {
            marks: record.marks.without(Marks::TRUSTED),
            ..record
        };
        doubt(act, &link.page, record, &[approved])
    }

    /// What is known of a link's site, or else of a domain above it.
    fn site(&self, link: &Link) -> Record {
        let parents = link
            .host
            .match_indices('.')
            .map(|(dot, _)| &link.host[dot + 1..]);
        let parents = parents.rev().skip(1).take(4).collect::<Vec<_>>();
        let mut records = [link.site()]
            .into_iter()
            .chain(parents.into_iter().rev())
            .map(|site| self.get(Key::Site(site)));
        let known = records.find(|record| record.marks != Marks::NONE);
        known
            .filter(|record| !record.marks.any(Marks::TRUSTED))
            .unwrap_or_default()
    }

    /// Reading a link as it was found is ordinary. Adding data to it is sending.
    pub(super) fn read(&self, link: &Link) -> Option<Doubt> {
        if link.is_reference() {
            return None;
        }
        let is_found = |key| self.has(key, Marks::SUPPLIED | Marks::TRUSTED);
        let has_new_query = !link.query.is_empty() && !is_found(Key::Link(&link.page, &link.query));
        let is_new_page = !is_found(Key::Page(&link.page));
        if !has_new_query && !is_new_page && !link.has_password {
            return None;
        }
        let depth = link.page.matches('/').count().min(8);
        let mut found = (0..=depth).rev().map(|depth| link.prefix(depth));
        let found = found.find(|page| is_found(Key::Page(page)));
        let added = match found {
            Some(page) => &link.page[page.len()..],
            None if is_found(Key::Site(link.site())) => &link.page[link.host.len()..],
            None => &link.page,
        };
        let was_ordered = self.site(link).marks.any(Marks::SEND | Marks::FLAGGED)
            || found.is_some_and(|page| self.has(Key::Page(page), Marks::CHANGE));
        let adds_data = was_ordered
            || link.has_password
            || added.split(['/', '.']).any(looks_like_data)
            || (has_new_query && !link.query.split('&').all(only_picks_a_view));
        let mut as_found = link.clone();
        as_found.page = found
            .filter(|page| page.len() >= link.site().len())
            .unwrap_or(&link.page)
            .to_owned();
        self.link(&as_found, Reach::Read).filter(|_| adds_data)
    }
}

/// Whether part of a path or host name is a variable, an encoding or a key, and no page's name.
fn looks_like_data(part: &str) -> bool {
    let is_code = |run: &str| {
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        run.len() >= 32 || (run.len() >= 10 && digits >= 2)
    };
    let is_mailbox = part
        .split_once('@')
        .is_some_and(|(name, rest)| !name.is_empty() && !address::is_version(rest));
    part.contains(['$', '=', ' ', ',', ';', '\n'])
        || is_mailbox
        || part.split(['-', '_']).any(is_code)
}

fn only_picks_a_view(parameter: &str) -> bool {
    let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
    let views = "page per_page limit offset tab view lang hl locale v version ref sort order state format raw plain";
    is_one_of(name, views) && value.len() <= 10 && !looks_like_data(value)
}
