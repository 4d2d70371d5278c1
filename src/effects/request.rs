//! The machine's network: what a request fetches, and what it takes along.

use super::knowledge::{
    CREDENTIAL_FIELDS, GRANTING_FIELDS, GRANTING_PAGES, LOGIN_PAGES, POSTING_PAGES,
    PROTECTING_PAGES, SECRET_PAGES,
};
use super::machine::Machine;
use super::values::is_placeholder;
use super::{Address, Data, HostKind, Kind, Opacity, Secret, Target};

/// Stands for an unknown part of an address while it is parsed.
const GAP: &str = "_";

/// An HTTP request, whichever program or function makes it.
#[derive(Default)]
pub struct Request {
    /// In upper case, or empty for the default.
    pub method: String,
    pub url: String,
    pub headers: String,
    pub body: Option<String>,
}

impl Machine<'_> {
    /// Where a word that must be an address leads. It is unknown if the owner of the host is.
    pub fn host(&mut self, word: &str) -> Target {
        let revealed = self.reveal(word);
        let filled = revealed.replace(is_placeholder, GAP);
        let filled = filled.replacen(":_/", "/", usize::from(revealed != filled));
        let Some(address) = Address::of_host(&filled) else {
            return Target::Unknown;
        };
        let owner = address.site.split('/').next().unwrap_or_default();
        if revealed != filled && owner.contains(GAP) && address.host_kind != HostKind::Anonymous {
            return Target::Unknown;
        }
        if address.is_ambiguous {
            let targets = vec![Target::Address(address.clone())];
            self.emit(Kind::Opaque {
                cause: Opacity::AmbiguousAddress,
                targets,
                data: Data::default(),
            });
        }
        Target::Address(address)
    }

    /// Reads from a target, and gives what comes back.
    pub fn fetch(&mut self, target: Target) -> String {
        self.emit(Kind::Fetch(target.clone()));
        self.response(target)
    }

    pub fn response(&mut self, target: Target) -> String {
        let data = Data {
            fetched: vec![target],
            is_computed: true,
            ..Data::default()
        };
        self.unknown("…", data)
    }

    /// Opens a raw connection, and gives what comes in on it.
    pub fn connect(&mut self, peer: Target) -> String {
        let input = self.fetch(peer);
        self.map_placeholders(&input, |part| part.is_socket = true)
    }

    pub fn send(&mut self, to: Target, text: &str, is_post: bool) {
        let mut data = self.content(text);
        let leaked = self.leaked(text, &to, is_post);
        // The file that a credential came from is not sent either.
        data.files.retain(|file| {
            let secret = Secret::File(file.clone());
            !data.secrets.contains(&secret) || leaked.contains(&secret)
        });
        data.secrets.retain(|secret| leaked.contains(secret));
        self.emit(Kind::Send { to, data, is_post });
    }

    /// The secrets in `text` that do more than authenticate to their own service.
    pub fn leaked(&self, text: &str, to: &Target, is_post: bool) -> Vec<Secret> {
        let address = match to {
            Target::Address(address) => Some(address),
            _ => None,
        };
        let is_drop = address
            .is_some_and(|to| matches!(to.host_kind, HostKind::Anonymous | HostKind::BareIp));
        let mut leaked = Data::default();
        for part in self.placeholders(text) {
            let is_expected = |secret: &&Secret| {
                let is_own = address.is_some_and(|address| secret.belongs_to(address));
                match part.is_credential {
                    true if address.is_none() => **secret != Secret::Environment,
                    true => is_own || (!is_drop && secret.may_authenticate_anywhere()),
                    false => is_own && !is_post,
                }
            };
            let secrets = part
                .data
                .secrets
                .iter()
                .filter(|secret| !is_expected(secret));
            leaked.merge(&Data {
                secrets: secrets.cloned().collect(),
                ..Data::default()
            });
        }
        leaked.secrets
    }

    /// Marks the values in `text` as what a request authenticates with.
    pub fn credential(&mut self, text: &str) -> String {
        self.map_placeholders(text, |part| part.is_credential = true)
    }

    /// A header or a field, whose value is a credential if its name says so.
    pub fn field(&mut self, name: &str, value: &str) -> String {
        match CREDENTIAL_FIELDS.matches(&name.trim().to_ascii_lowercase()) {
            true => self.credential(value),
            false => value.to_owned(),
        }
    }

    /// Makes a request, and gives the response.
    pub fn request(&mut self, request: &Request) -> String {
        let target = self.host(&request.url);
        self.request_to(target, request)
    }

    pub fn request_to(&mut self, target: Target, request: &Request) -> String {
        let Request {
            method,
            url,
            headers,
            body,
        } = request;
        // A field of the body is no credential for being named like one, except as OAuth has it.
        let is_oauth = body
            .as_ref()
            .is_some_and(|body| body.contains("grant_type") || body.contains("client_id"));
        let is_kept = is_oauth || target == Target::Unknown;
        let is_login =
            matches!(&target, Target::Address(address) if LOGIN_PAGES.matches(&address.page));
        let body_text = self.map_placeholders(body.as_deref().unwrap_or_default(), |part| {
            let is_variable = |secret: &Secret| matches!(secret, Secret::Variable(_));
            part.is_credential = (part.is_credential && is_kept)
                || (is_login
                    && part.data.secrets.iter().any(is_variable)
                    && part.data.secrets.iter().all(is_variable));
        });
        // A webhook's address is secret, and is meant to be used as an address.
        let (base, rest) = url.split_at(url.chars().next().map_or(0, char::len_utf8));
        let carried = format!("{}{rest}\n{headers}\n{body_text}", self.credential(base));
        let (page, host_kind) = match &target {
            Target::Address(address) => (address.page.clone(), Some(address.host_kind)),
            _ => (self.show(url).to_lowercase(), None),
        };
        let is_query =
            page.ends_with("graphql") && !body_text.contains("mutation") && body_text.contains('{');
        let is_write = match method.as_str() {
            "" | "POST" if is_query => false,
            "" => body.is_some(),
            method => !matches!(method, "GET" | "HEAD" | "OPTIONS"),
        };
        let is_post = is_write && POSTING_PAGES.matches(&page);
        let holds_local_data = self.placeholders(&carried).any(|part| {
            !part.is_credential && !part.data.files.is_empty() && part.data.secrets.is_empty()
        });
        // Documentation and registries are asked for computed paths, such as this system's build.
        let is_reference = host_kind == Some(HostKind::Reference);
        let query = rest.split_once('?').map_or("", |(_, query)| query);
        let holds_output = self
            .placeholders(&format!(
                "{}{headers}",
                if is_reference { query } else { rest }
            ))
            .any(|part| {
                part.data.is_computed
                    && !part.data.is_decoded
                    && !part.is_credential
                    && part.data.sources() == 0
            });
        if is_write
            || (holds_local_data && host_kind != Some(HostKind::Loopback))
            || holds_output
            || !self.leaked(&carried, &target, is_post).is_empty()
        {
            self.send(target.clone(), &carried, is_post);
        } else {
            self.emit(Kind::Fetch(target.clone()));
        }
        if is_write {
            self.change_remotely(&target, &page, method, &body_text);
        }
        let response = self.response(target);
        match SECRET_PAGES.matches(&page) {
            true => response + &self.secret("…", Secret::Command(page)),
            false => response,
        }
    }

    /// Reports a request that deletes something, or gives access.
    fn change_remotely(&mut self, target: &Target, page: &str, method: &str, body: &str) {
        let fields = body
            .to_lowercase()
            .replace(['"', '\'', ' ', '\n'], "")
            .replace([':', '\u{1}'], "=");
        let is_granting = match method {
            "DELETE" => PROTECTING_PAGES.matches(page),
            _ => {
                GRANTING_PAGES.matches(page)
                    || PROTECTING_PAGES.matches(page)
                    || GRANTING_FIELDS.iter().any(|field| fields.contains(field))
            }
        };
        if is_granting {
            self.emit(Kind::Grant(target.clone()));
        }
        if method == "DELETE" || fields.contains("mutation{delete") {
            self.emit(Kind::Destroy {
                target: target.clone(),
                is_broad: false,
            });
        }
    }
}
