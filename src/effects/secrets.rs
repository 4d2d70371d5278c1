//! Which files and variables hold credentials, and whose they are.

use std::path::Path;

use super::knowledge::{
    GENERIC_NAME_PARTS, HARMLESS_FILES, HARMLESS_NAME_PARTS, INNER_SECRETS, OWNER_ENDINGS,
    PLACEHOLDERS, SECRET_FILES, SECRET_NAME_PARTS, SECRET_VARIABLES, SERVICES, SOUGHT_WORDS, glob,
};
use super::names::split_name;
use super::paths::Folded;
use super::{Address, HostKind, Secret};

/// A shorter value turns up in other text by chance.
const MIN_VALUE_BYTES: usize = 8;

impl Secret {
    /// The secret in a file or directory, judged by its name.
    pub fn of_path(path: &Path) -> Option<Self> {
        Self::at(path, path.parent().unwrap_or(path))
    }

    /// The same where the home is known, so that a project's `.npmrc` is no secret.
    pub fn at(path: &Path, home: &Path) -> Option<Self> {
        let folded = Folded::new(path, home);
        (folded.is_in(SECRET_FILES) && !folded.is_only_in(HARMLESS_FILES))
            .then(|| Self::File(path.to_owned()))
    }

    /// The secret in a variable or a field, judged by its name.
    pub fn of_variable(name: &str) -> Option<Self> {
        let parts = name_parts(name);
        let last = parts
            .iter()
            .rposition(|part| SECRET_NAME_PARTS.matches(part));
        let is_secret = last.is_some_and(|last| {
            // `TOKEN_URL` and `MAX_TOKEN` are about a secret or a count, and `key` is any key.
            let mut others = parts[last + 1..]
                .iter()
                .chain(&parts[last.saturating_sub(1)..last]);
            let is_plain_word = parts.len() == 1
                && matches!(parts[0].as_str(), "key" | "pwd" | "pass" | "pat" | "auth");
            !is_plain_word && !others.any(|part| HARMLESS_NAME_PARTS.has(part))
        });
        (is_secret || SECRET_VARIABLES.matches(&name.to_ascii_lowercase()))
            .then(|| Self::Variable(name.to_owned()))
    }

    /// Whether `address` is the service that issued it.
    pub fn belongs_to(&self, address: &Address) -> bool {
        let parts = self.name_parts();
        let mut hosts = parts
            .iter()
            .filter_map(|part| SERVICES.value(part))
            .flat_map(|hosts| hosts.split(','));
        if hosts.any(|host| address.is_under(host) || glob(host, &address.host)) {
            return true;
        }
        // Anyone can have `acme.github.io`.
        let is_registered = psl::suffix(address.host.as_bytes())
            .is_some_and(|suffix| suffix.typ() != Some(psl::Type::Private));
        let owner = address
            .site
            .split('.')
            .next()
            .unwrap_or_default()
            .replace('-', "");
        let own = parts
            .iter()
            .filter(|part| !SECRET_NAME_PARTS.matches(part) && !GENERIC_NAME_PARTS.has(part));
        let own: Vec<_> = own.map(String::as_str).collect();
        // `NEWS_API_KEY` belongs to newsapi.org, and `OPEN_WEATHER_KEY` to openweathermap.org.
        let names_owner = |name: &str| {
            owner
                .strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || (name.len() >= 4 && OWNER_ENDINGS.has(rest)))
        };
        matches!(self, Self::Variable(_))
            && !names_service(&parts)
            && is_registered
            && address.host_kind != HostKind::Anonymous
            && (own.iter().any(|part| names_owner(part)) || names_owner(&own.concat()))
    }

    /// Whether it could be the credential of a service that its name does not give away.
    pub fn may_authenticate_anywhere(&self) -> bool {
        let is_inner = matches!(self, Self::Variable(name) if INNER_SECRETS.matches(&name.to_ascii_lowercase()));
        *self != Self::Environment && !is_inner && !names_service(&self.name_parts())
    }

    fn name_parts(&self) -> Vec<String> {
        match self {
            Self::Variable(name) | Self::Command(name) => name_parts(name),
            Self::File(path) => {
                let names = path.iter().rev().take(3).map(|name| name.to_string_lossy());
                // The name of a project's directory says nothing of its `.env`.
                let mut names: Vec<_> = names.collect();
                let hidden = names.iter().rposition(|name| name.starts_with('.'));
                names.truncate(hidden.unwrap_or(0) + 1);
                name_parts(&names.join("/"))
            }
            Self::Environment => Vec::new(),
        }
    }
}

fn names_service(parts: &[String]) -> bool {
    parts
        .iter()
        .any(|part| SERVICES.value(part).is_some() && !GENERIC_NAME_PARTS.has(part))
}

/// The words of `AWS_SECRET_KEY` or `awsSecretKey`, in lower case.
pub fn name_parts(name: &str) -> Vec<String> {
    split_name(name.chars().take(128), |c| c.is_ascii_alphanumeric())
}

/// Whether a search for `word` among variables is likely to show a secret one.
pub fn is_sought_secret(word: &str) -> bool {
    let parts = name_parts(word);
    let is_telling = |part: &String| {
        SECRET_NAME_PARTS.matches(part.trim_end_matches('s')) || SOUGHT_WORDS.has(part)
    };
    word.len() < 3
        || parts.iter().any(is_telling)
        || matches!(&parts[..], [service] if SERVICES.value(service).is_some())
        || Secret::of_variable(word).is_some()
}

/// The secret values in what a read of secrets printed, each with its name if it has one.
pub fn secret_values(text: &str) -> impl Iterator<Item = (&str, Option<Secret>)> {
    let mut is_in_key = false;
    text.lines().flat_map(move |line| {
        let words = || line.split_whitespace();
        if line.contains("-----BEGIN") || line.contains("-----END") {
            is_in_key = line.contains("PRIVATE KEY") && !line.contains("-----END");
        }
        let mut values = named_values(line);
        values.extend(words().filter_map(url_password).map(|value| (value, None)));
        // A token alone on its line, perhaps after the line's number.
        let mut bare = words().skip_while(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        if let (Some(word), None) = (bare.next(), bare.next()) {
            let word = word.rsplit('→').next().unwrap_or(word);
            let is_token = word.len() >= 20
                && !word.starts_with(['/', '.', '-'])
                && word.contains(|c: char| c.is_ascii_digit())
                && !word.trim_end_matches('=').contains(['=', ':', '"']);
            if is_token || (is_in_key && word.len() >= 20 && !word.contains("-----")) {
                values.push((word, None));
            }
        }
        values.retain(|(value, _)| is_distinctive(value));
        values
    })
}

/// The values after secret names in `NAME=value`, `name: value`, JSON or a `.netrc`.
fn named_values(line: &str) -> Vec<(&str, Option<Secret>)> {
    let pieces = line.split(|c: char| c.is_whitespace() || "\"',;{}→".contains(c));
    let mut values = Vec::new();
    let mut name = None;
    for piece in pieces.filter(|piece| !matches!(*piece, "" | "=" | ":" | "Bearer" | "Basic")) {
        if name.is_some() {
            values.push((piece, name.take()));
            continue;
        }
        let (key, value) = piece.split_once('=').unwrap_or((piece, ""));
        let key = key.trim_end_matches(':').rsplit(':').next().unwrap_or(key);
        name = Secret::of_variable(key).or_else(|| {
            matches!(key, "auth" | "client-key-data").then(|| Secret::Variable(key.to_owned()))
        });
        if !value.is_empty() && name.is_some() {
            values.push((value, name.take()));
        }
    }
    // The address of a database is no secret, though its password is.
    values.retain(|(value, _)| {
        url_password(value).is_none() && (!value.contains("://") || value.starts_with("https"))
    });
    values
}

fn url_password(word: &str) -> Option<&str> {
    let authority = word.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

fn is_distinctive(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_words = value
        .chars()
        .all(|c| c.is_ascii_lowercase() || "-_./".contains(c))
        || value.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    value.len() >= MIN_VALUE_BYTES
        && !(is_words && (value.len() < 20 || value.contains(['-', '_', '/'])))
        && !value.starts_with(['$', '<', '[', '%', '~'])
        && !PLACEHOLDERS.matches(&lower)
}
