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

pub fn links(command: &Command) -> impl Iterator<Item = (&str, Link)> {
    let own = if command.program() == "wget" {
        "-O"
    } else {
        "-o"
    };
    let operands = command.operands(&[UPLOAD_OPTIONS, OTHER_OPTIONS, own].join(" "));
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
    let sends = command.values(UPLOAD_OPTIONS).next().is_some()
        || command
            .values("-X --request --method -Method")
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
            keeps_name: is_wget
                || command.has("--remote-name")
                || command.arguments().any(|word| has_letter(word, 'O')),
        }
    }

    pub fn file(&self, url: &'c str) -> Option<&'c str> {
        let own_name = url
            .split('?')
            .next()
            .map(program_name)
            .filter(|_| self.keeps_name);
        self.named
            .or(own_name)
            .filter(|file| !matches!(*file, "" | "-" | "/dev/null"))
    }
}

/// Code in another language is not parsed: its links count, and a few words tell what for.
pub fn in_code(code: &str, is_executed: bool) -> Vec<Use> {
    let lowercase = code.to_ascii_lowercase();
    let has = |parts: &str| parts.split(' ').any(|part| lowercase.contains(part));
    let reach = if !has("urlopen request fetch http. httpx socket") {
        return Vec::new();
    } else if is_executed || has("exec( eval(") {
        Reach::Run
    } else if has("post put( data= body environ process.env") {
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
    let commands = parse(line[start..].trim_end_matches(['"', ','])).commands;
    let is_executed = commands.iter().any(Command::runs_upstream);
    let mut uses = Vec::new();
    for command in commands
        .iter()
        .filter(|command| is_one_of(command.program(), FETCHERS))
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
