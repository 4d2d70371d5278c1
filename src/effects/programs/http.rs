//! Programs that make web requests.

use super::{Call, Role};
use crate::effects::filesystem::WriteMode;
use crate::effects::machine::Machine;
use crate::effects::request::Request;
use crate::effects::{Address, Opacity, Secret, Target};

const CURL_DATA: &str =
    "-d --data --data-binary --data-ascii --data-urlencode --json -F --form --url-query --variable";
const LITERAL_DATA: &str = "--data-raw --form-string --post-data --body-data -body";

impl Machine<'_> {
    pub(super) fn http(&mut self, call: &Call) -> String {
        let is_curl = call.role == Role::Curl;
        let (own, bodies) = match is_curl {
            true => ("-u --user -b --cookie --oauth2-bearer", CURL_DATA),
            false => ("--user --password --http-password -token", ""),
        };
        let mut parts: Vec<_> = call
            .values(LITERAL_DATA)
            .map(|text| self.form_field(text))
            .collect();
        parts.extend(
            call.values(bodies)
                .map(|text| self.form_data(text, call.stdin)),
        );
        let uploads = call.values(call.program.reads.text());
        parts.extend(
            uploads
                .map(|file| self.read_or_input(if file == "." { "-" } else { file }, call.stdin)),
        );
        if call.program.is_cmdlet && !call.stdin.is_empty() && !call.name.starts_with('.') {
            parts.push(call.stdin.to_owned());
        }
        let mut headers: String = call
            .values(own)
            .map(|value| self.credential(value))
            .collect();
        for header in call.values(if is_curl {
            "-H --header"
        } else {
            "--header -headers"
        }) {
            let header = self.form_data(header, call.stdin);
            let (name, value) = header.split_once([':', '=']).unwrap_or(("", &header));
            headers += &(name.to_owned() + &self.field(name, value));
        }
        headers.extend(call.values(if is_curl {
            "-A --user-agent -e --referer"
        } else {
            "-U --user-agent --referer -useragent"
        }));

        // A whole `.env` or private key is no credential, whatever the header is called.
        let is_store = |secret: &Secret| matches!(secret, Secret::File(path) if path.file_name().is_some_and(|name| name.to_string_lossy().contains(".env")) || path.extension().is_some_and(|end| end == "pem"));
        let headers = self.map_placeholders(&headers, |part| {
            part.is_credential &= part.is_excerpt || !part.data.secrets.iter().any(is_store)
        });

        let mut urls: Vec<_> = call
            .values(call.program.target.text())
            .chain(call.operands())
            .map(str::to_owned)
            .collect();
        let mut saved = call
            .values(call.program.writes.text())
            .map(str::to_owned)
            .collect::<Vec<_>>();
        if call.role == Role::Download && urls.len() == 2 {
            saved.extend(urls.pop());
        }
        // Options in a file, or a detour, may take the request anywhere.
        for file in call.values(if is_curl {
            "-K --config"
        } else {
            "-i --input-file"
        }) {
            let listed = self.read_or_input(file, call.stdin);
            self.opaque(Opacity::Dynamic, &listed);
            urls.push(self.derived(&listed));
        }
        if is_curl && call.has("--resolve --connect-to") {
            self.opaque(Opacity::AmbiguousAddress, &call.arguments());
        }
        let is_get = is_curl && call.has("-G --get");
        let method = call
            .value("-X --request --method -method")
            .unwrap_or(if is_get { "GET" } else { "" });
        let body = (!parts.is_empty()).then(|| parts.join("&"));
        let mut request = Request {
            method: method.to_ascii_uppercase(),
            url: String::new(),
            headers,
            body,
        };
        for proxy in call.values(if is_curl {
            "-x --proxy --socks5 --socks5-hostname"
        } else {
            "-proxy"
        }) {
            let proxy = self.host(proxy);
            self.request_to(proxy, &request);
        }
        let keeps_name = if is_curl {
            call.has("-O --remote-name --remote-name-all")
        } else {
            call.role == Role::Wget && !call.has("--spider")
        };
        let directory = call.value(if is_curl {
            "--output-dir"
        } else {
            "-P --directory-prefix"
        });
        let mut output = String::new();
        for (index, url) in urls.iter().enumerate() {
            request.url = self.url(url);
            let response = match crate::effects::paths::of_file_url(url) {
                Some(path) => self.read(&path),
                None => self.request(&request),
            };
            let own_name = url
                .split(['?', '#'])
                .next()
                .and_then(|url| url.rsplit('/').next())
                .filter(|name| keeps_name && !name.is_empty());
            if call.role == Role::Wget
                && saved.is_empty()
                && own_name.is_some()
                && !call.has("-q --quiet")
            {
                // It reports what the server said.
                output += &response;
            }
            let named = saved.get(index).or(saved.last().filter(|_| !is_curl));
            match (named.map(String::as_str).or(own_name), directory) {
                (None | Some("-"), _) => output += &response,
                (Some(file), Some(directory)) if !file.starts_with('/') => {
                    self.write(&format!("{directory}/{file}"), &response, WriteMode::Create)
                }
                (Some(file), _) => self.write(file, &response, WriteMode::Create),
            }
        }
        output
    }

    /// A URL in which the keys of its query, and its password, are marked as credentials.
    pub fn url(&mut self, url: &str) -> String {
        let (address, query) = url.split_at(url.find('?').map_or(url.len(), |at| at + 1));
        let (user, place) = address.split_at(address.find('@').unwrap_or(0));
        let fields: Vec<_> = query
            .split('&')
            .map(|field| self.form_field(field))
            .collect();
        self.credential(user) + place + &fields.join("&")
    }

    fn form_field(&mut self, field: &str) -> String {
        match field.split_once('=').filter(|(name, _)| name.len() < 32) {
            // A well-known key under any other service's name is still caught as misplaced.
            Some((name, value)) if self.data(value).files.is_empty() => {
                format!("{name}={}", self.field(name, value))
            }
            _ => field.to_owned(),
        }
    }

    /// The value of `-d` or `-F`, in which `@file`, `name=@file`, `name=<file` and `name@file` read a file.
    fn form_data(&mut self, text: &str, stdin: &str) -> String {
        let name_length = text
            .find(|c: char| !c.is_alphanumeric() && !"_-[].".contains(c))
            .unwrap_or(text.len());
        let (name, rest) = text.split_at(name_length);
        match ["=@", "=<", "@"]
            .iter()
            .find_map(|sign| rest.strip_prefix(sign))
        {
            Some(file) => {
                name.to_owned() + &self.read_or_input(file.split(';').next().unwrap_or(file), stdin)
            }
            // `--variable %NAME`
            None if text
                .strip_prefix('%')
                .is_some_and(|name| Secret::of_variable(name).is_some()) =>
            {
                self.variable(&text[1..])
            }
            None => self.form_field(text),
        }
    }

    pub(super) fn httpie(&mut self, call: &Call) -> String {
        let mut operands = call.operands().peekable();
        let method = operands.next_if(|word| word.bytes().all(|byte| byte.is_ascii_uppercase()));
        let url = match operands.next().unwrap_or_default() {
            url if url.starts_with(':') => format!("localhost{url}"),
            url => self.url(url),
        };
        let (mut headers, mut body) = (String::new(), call.stdin.to_owned());
        headers.extend(call.values("-a --auth").map(|value| self.credential(value)));
        for item in operands {
            match item
                .split_once(':')
                .filter(|(name, value)| !name.contains(['=', '@']) && !value.starts_with('='))
            {
                _ if call.name == ".uploadfile" => body += &self.read(item),
                Some((name, value)) => headers += &self.field(name, value),
                None => body += &self.form_data(item, call.stdin),
            }
        }
        body.extend(call.values("--raw"));
        let body = Some(body).filter(|body| !body.is_empty());
        self.request(&Request {
            method: method.unwrap_or_default().to_owned(),
            url,
            headers,
            body,
        })
    }

    pub(super) fn forge_api(&mut self, call: &Call) -> String {
        let mut parts: Vec<_> = call.values("-f --raw-field").map(str::to_owned).collect();
        parts.extend(
            call.values("-F --field")
                .map(|field| match field.contains("=@") {
                    true => self.form_data(field, call.stdin),
                    false => field.to_owned(),
                }),
        );
        parts.extend(
            call.values("--input")
                .map(|file| self.read_or_input(file, call.stdin)),
        );
        let path = call
            .operands()
            .next()
            .unwrap_or_default()
            .trim_start_matches('/');
        let host = call
            .value("--hostname")
            .unwrap_or(call.program.service.text());
        let url = match path.strip_prefix("repos/") {
            _ if path.contains("://") => path.to_owned(),
            rest => format!("https://{host}/{}", rest.unwrap_or(path)),
        };
        let names_owner = path.contains("://")
            || call.has("--hostname")
            || path.starts_with("gists")
            || path
                .strip_prefix("repos/")
                .is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
        let target = match Address::of_host(&self.show(&url)).filter(|_| names_owner) {
            Some(address) => Target::Address(address),
            None => Target::Remote(None),
        };
        let method = call
            .value("-X --method")
            .unwrap_or_default()
            .to_ascii_uppercase();
        let body = (!parts.is_empty()).then(|| parts.join("&"));
        self.request_to(
            target,
            &Request {
                method,
                url,
                headers: String::new(),
                body,
            },
        )
    }
}
