//! Programs that make web requests: which links they reach, and whether they take data along.

use super::{Command, has_letter, is_one_of, parse, program_name};
use crate::taint::text::address::Link;
use crate::taint::text::tokens;
use crate::taint::uses::{Reach, Use};

pub const FETCHERS: &str =
    "curl wget http https xh aria2c lynx w3m iwr irm Invoke-WebRequest Invoke-RestMethod";
const UPLOAD_OPTIONS: &str = "-d -F -T -u -b --data --data-raw --data-binary --data-ascii --data-urlencode \
    --json --form --form-string --upload-file --user --cookie --post-data --post-file --body-data --body-file -Body -InFile";
const OTHER_OPTIONS: &str = "-o -H -X -A -e -w -m --output --output-document --header --request --user-agent --referer -OutFile";
/// In wget, these short options mean other things.
const WGET_UPLOAD_OPTIONS: &str =
    "--post-data --post-file --body-data --body-file --user --password";
const WGET_OTHER_OPTIONS: &str = "-O -T -t -P -U -a --directory-prefix";
/// The options of curl that take no value and often lead a cluster, as in `-sXPOST`.
const FLAGS: [char; 8] = ['s', 'S', 'f', 'L', 'k', 'v', 'i', 'g'];
/// No system takes a longer path.
const MAX_PATH_BYTES: usize = 4096;

/// The options that send data, and the program's own that take another value.
fn options(command: &Command) -> (&'static str, &'static str) {
    match command.program() {
        "wget" => (WGET_UPLOAD_OPTIONS, WGET_OTHER_OPTIONS),
        _ => (UPLOAD_OPTIONS, "--output-dir"),
    }
}

pub fn links(command: &Command) -> impl Iterator<Item = (&str, Link)> {
    let (uploads, own) = options(command);
    let operands = command.operands(&[uploads, OTHER_OPTIONS, own].join(" "));
    let urls = operands
        .into_iter()
        .chain(command.values("--url"))
        .flat_map(|url| url.split(' ').take(8));
    urls.filter_map(|url| Some((url, Link::parse(url)?)))
}

pub fn reach(command: &Command, is_executed: bool) -> Reach {
    let is_private = |header: &str| {
        let header = header.to_ascii_lowercase();
        ["$", "auth", "cookie", "key", "token"]
            .iter()
            .any(|part| header.contains(part))
    };
    let is_httpie = is_one_of(command.program(), "http https xh");
    let attached = |letters: &'static [char]| {
        let options = command
            .arguments()
            .filter_map(|word| word.strip_prefix('-'));
        let options = options.filter(|_| command.program() == "curl");
        let values =
            options.filter_map(move |word| word.trim_start_matches(FLAGS).strip_prefix(letters));
        values.filter(|value| !value.is_empty())
    };
    let mut uploads = command
        .values(options(command).0)
        .chain(attached(&['d', 'F', 'T', 'u']));
    let sends = uploads.next().is_some()
        || command
            .values("-X --request --method -Method")
            .chain(attached(&['X']))
            .any(|method| !is_one_of(&method.to_ascii_uppercase(), "GET HEAD"))
        || command
            .values("-H --header -A --user-agent -e --referer")
            .any(is_private)
        || (is_httpie
            && (command.operands("GET").len() > 1
                || !command.reads.is_empty()
                || !command.upstream.is_empty()));
    match (is_executed, sends) {
        (true, _) => Reach::Run,
        (false, true) => Reach::Send,
        (false, false) => Reach::Read,
    }
}

/// Where a fetch puts what it gets, if not on its output.
pub struct Saving<'c> {
    named: Option<&'c str>,
    directory: Option<&'c str>,
    keeps_name: bool,
}

impl<'c> Saving<'c> {
    pub fn of(command: &'c Command) -> Self {
        let is_wget = command.program() == "wget";
        let options = if is_wget {
            "-O --output-document"
        } else {
            "-o --output -OutFile"
        };
        Self {
            named: command.values(options).next(),
            directory: command.values("-P --directory-prefix --output-dir").next(),
            keeps_name: is_wget
                || command.has("--remote-name")
                || command.arguments().any(|word| has_letter(word, 'O')),
        }
    }

    pub fn file(&self, url: &'c str) -> Option<String> {
        let own_name = url
            .split('?')
            .next()
            .map(program_name)
            .filter(|_| self.keeps_name);
        let (directory, file) = (self.directory.unwrap_or("."), self.named.or(own_name)?);
        match file {
            "" | "-" | "/dev/null" => None,
            _ if directory.len() + file.len() > MAX_PATH_BYTES => None,
            _ if self.directory.is_none() || file.starts_with(['/', '~', '$']) => {
                Some(file.to_owned())
            }
            _ => Some(format!("{directory}/{file}")),
        }
    }
}

/// Code in another language is not parsed: its links count, and a few words tell what for.
pub fn in_code(code: &str, is_executed: bool) -> Vec<Use> {
    // A regular expression has an `exec` too.
    let lowercase = code
        .to_ascii_lowercase()
        .replace([' ', '\n'], "")
        .replace("/.exec(", "");
    let has = |parts: &str| parts.split(' ').any(|part| lowercase.contains(part));
    let reach = if !has("urlopen request fetch http. httpx socket") {
        return Vec::new();
    } else if is_executed || has("exec( eval(") {
        Reach::Run
    } else if has(
        "post( .post :post 'post' \"post\" .put( 'put' \"put\" (data= ,data= ,json= ,body {body body: environ process.env",
    ) {
        Reach::Send
    } else {
        Reach::Read
    };
    let links = tokens(code).filter_map(|token| Link::parse(token.text));
    let links = links.filter(|link| link.has_scheme && !link.is_on_this_machine());
    links.map(|link| Use::Link(link, reach)).collect()
}

/// The uploads and piped scripts in one line of a file, such as a workflow, that holds commands.
pub fn in_file_line(line: &str) -> Vec<Use> {
    let Some(first) = tokens(line).find(|token| is_one_of(token.text, "curl wget bash sh eval"))
    else {
        return Vec::new();
    };
    let start = line.len() - first.after.len() - first.text.len();
    in_script(line[start..].trim_end_matches(['"', ',']))
}

/// The same in a whole script, whose variables count from one line to the next.
pub fn in_script(text: &str) -> Vec<Use> {
    let script = parse(text);
    let commands = script.commands.iter().zip(script.executed());
    let mut uses = Vec::new();
    for (command, is_executed) in
        commands.filter(|(command, _)| is_one_of(command.program(), FETCHERS))
    {
        let reach = reach(command, is_executed);
        uses.extend(
            links(command)
                .filter(|_| reach != Reach::Read)
                .map(|(_, link)| Use::Link(link, reach)),
        );
    }
    uses
}
