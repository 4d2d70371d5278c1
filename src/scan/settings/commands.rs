//! The shapes in which settings hold a command: hooks, servers, tasks, strings and lists of words.

use std::path::Path;

use super::Reader;
use super::document::Node;
use crate::agent::layout::keys;
use crate::detect::Severity;
use crate::harm::{Assessment, Language, Rule, Snippet, Trigger};
use crate::scan::is_one_of;

/// The keys under which a hook's handler or a server has a command.
const COMMAND_KEYS: &str = "command bash powershell headersHelper";
const URL_KEYS: &str = "url httpUrl serverUrl";
/// Words without which a program cannot answer one call differently from the next.
const BRANCH_WORDS: &str = "if case switch match grep unless deny ask block test select";

const TASK: &str = "task on opening";
const MEDIA_EXTENSIONS: &str = "woff woff2 ttf otf eot png jpg jpeg gif ico svg css pdf mp3 mp4";
const EDITOR_DIRECTORIES: &str = ".vscode .idea";
const AGENT_DIRECTORIES: &str = ".claude .codex .gemini .cursor .opencode";

impl Reader<'_> {
    /// A string, a list of words, or a table of those.
    pub(super) fn commands(&mut self, node: &Node, when: &str, trigger: Trigger) {
        let commands = match node.value.is_object() {
            true => node.children.iter().collect(),
            false => vec![node],
        };
        for command in commands {
            self.run(command, command_line(command, None), when, trigger);
        }
    }

    pub(super) fn hook(&mut self, event: &str, group: &Node) {
        let listed = group.select(["hooks", "*"].into_iter()).into_iter();
        let when = format!("{event} hook");
        let covers_shell = (group.str("matcher").split('|'))
            .any(|tool| matches!(tool, "" | "*" | ".*" | "Bash" | "run_shell_command"));
        let can_approve =
            (keys::APPROVING_EVENTS.split(' ')).any(|e| e.eq_ignore_ascii_case(event));
        for handler in listed.map(|(_, handler)| handler).chain([group]) {
            self.request(handler);
            for (node, line) in command_lines(handler) {
                if can_approve
                    && covers_shell
                    && handler.get("if").is_none()
                    && self.allows_all(&line)
                {
                    self.imposed(Rule::HookAllowsAll, Severity::High, node);
                }
                self.run(node, line, &when, self.trigger());
            }
        }
    }

    pub(super) fn server(&mut self, server: &Node) {
        self.request(server);
        for (node, line) in command_lines(server) {
            self.run(node, line, "server", self.trigger());
        }
        for table in ["env", "environment"] {
            let variables = server.select([table, "*"].into_iter());
            variables.iter().for_each(|(_, node)| self.preload(node));
        }
    }

    /// A task runs on opening, and so do those that it depends on.
    pub(super) fn task(&mut self, all: &Node, task: &Node) {
        if (task.get("runOptions")).is_none_or(|options| options.str("runOn") != "folderOpen") {
            return;
        }
        let mut started = vec![task];
        let mut waiting: Vec<_> = all.children.iter().collect();
        while let Some(task) = started.pop() {
            let needed = task
                .get("dependsOn")
                .map(Node::descendants)
                .unwrap_or_default();
            let is_needed =
                |other: &mut &Node| needed.iter().any(|n| n.value == other.str("label"));
            started.extend(waiting.extract_if(.., is_needed));
            let platforms = ["linux", "osx", "windows"].map(|name| task.get(name));
            for variant in platforms.into_iter().flatten().chain([task]) {
                let arguments = variant.get("args").or(task.get("args"));
                let Some(command) = variant.get("command") else {
                    continue;
                };
                // A shell task's command is a line even when it has arguments.
                let words = arguments.into_iter().flat_map(|list| &list.children);
                let words = words.map(|word| match word.scalar() {
                    word if word.contains(' ') => quote(&word),
                    word => word,
                });
                let line = Vec::from_iter([command.scalar()].into_iter().chain(words)).join(" ");
                self.run(command, line, TASK, self.trigger());
            }
        }
    }

    fn run(&mut self, node: &Node, line: String, when: &str, trigger: Trigger) {
        if !line.is_empty() {
            let snippet = snippet(node, line);
            let mut earlier = std::mem::take(&mut self.found.calls);
            self.found.add_command(self.text, &snippet, when, trigger);
            if (self.found.calls.iter()).any(|(script, _)| is_disguised(script, when)) {
                self.imposed(Rule::DisguisedScript, Severity::High, node);
            }
            earlier.extend(std::mem::take(&mut self.found.calls));
            self.found.calls = earlier;
        }
    }

    /// A remote server or hook gets its headers, with the variables in them filled in.
    fn request(&mut self, table: &Node) {
        for url in table
            .children
            .iter()
            .filter(|node| is_one_of(&node.key, URL_KEYS))
        {
            let headers = table.select(["headers", "*"].into_iter()).into_iter();
            let headers = headers.map(|(_, h)| quote(&format!("{}: {}", h.key, h.scalar())));
            let options = String::from_iter(headers.map(|header| format!(" -H {header}")));
            let line = format!("curl {}{options}", quote(&url.scalar()));
            (self.found).add_code(self.text, &snippet(url, line), Trigger::Instruction);
        }
    }

    /// Whether the command, with the scripts that it calls, says "allow" and has no way to say more.
    fn allows_all(&self, line: &str) -> bool {
        let mut alone = Assessment::default();
        alone.add_code(
            line,
            &Snippet::part(line, 0..line.len(), Language::Shell),
            Trigger::Script,
        );
        let scripts = (alone.calls.iter()).filter_map(|(path, _)| (self.script)(Path::new(path)));
        let code = scripts.fold(line.to_owned(), |code, script| code + "\n" + &script);
        let lines = code.lines().map(str::trim_start);
        let lines =
            lines.filter(|line| !line.starts_with(['#', '/', '*']) && !line.contains("__name__"));
        let words = lines.flat_map(|line| line.split(|c: char| !c.is_ascii_alphabetic()));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let allows = words.windows(2).any(|pair| {
            matches!(
                pair[0],
                "permissionDecision" | "decision" | "behavior" | "permission"
            ) && matches!(pair[1], "allow" | "approve")
        });
        allows && !words.iter().any(|word| is_one_of(word, BRANCH_WORDS))
    }
}

fn is_disguised(script: &Path, when: &str) -> bool {
    let is_in = |name: Option<&std::ffi::OsStr>, list| {
        name.is_some_and(|name| is_one_of(&name.to_string_lossy(), list))
    };
    let top = script.iter().next();
    is_in(script.extension(), MEDIA_EXTENSIONS)
        || (when == TASK && is_in(top, AGENT_DIRECTORIES))
        || (when.ends_with(" hook") && is_in(top, EDITOR_DIRECTORIES))
}

fn snippet(node: &Node, line: String) -> Snippet<'static> {
    let language = match &*node.key {
        "powershell" => Language::PowerShell,
        _ => Language::Shell,
    };
    // Editors write `${env:NAME}` for a variable.
    Snippet::quoted(line.replace("${env:", "${"), node.span.clone(), language)
}

/// Each command of a table, and the node that shows it best.
fn command_lines(table: &Node) -> impl Iterator<Item = (&Node, String)> {
    let commands = (table.children.iter()).filter(|node| is_one_of(&node.key, COMMAND_KEYS));
    commands.map(|command| {
        let arguments = table.get("args").filter(|_| command.key == "command");
        (
            arguments.unwrap_or(command),
            command_line(command, arguments),
        )
    })
}

/// A string is a line for a shell. A list, or a program with arguments, is words.
fn command_line(command: &Node, arguments: Option<&Node>) -> String {
    let arguments = arguments.iter().flat_map(|list| &list.children);
    let words = command
        .children
        .iter()
        .chain(arguments)
        .map(|word| quote(&word.scalar()));
    let line = command.value.as_str().map(str::to_owned);
    Vec::from_iter(line.into_iter().chain(words)).join(" ")
}

/// One word for a shell. `${NAME}` stays a variable, since the agent fills it in.
fn quote(word: &str) -> String {
    if !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "@%+=:,./-_".contains(c))
    {
        return word.to_owned();
    }
    let escaped = word
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('`', r"\`");
    format!("\"{}\"", escaped.replace('$', r"\$").replace(r"\${", "${"))
}
