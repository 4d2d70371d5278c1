//! GitHub workflows in which a stranger's text reaches an agent that can do damage.

use super::document::Node;
use crate::agent::layout::keys;
use crate::detect::Severity;
use crate::harm::{Assessment, Rule};
use crate::scan::is_one_of;

/// Anyone can cause these, and the run has the repository's secrets.
const OPEN_EVENTS: &str = "issues issue_comment pull_request_target discussion discussion_comment \
    pull_request_review pull_request_review_comment workflow_run";
/// The ends of the names of the event's fields that its author writes.
const WRITTEN_FIELDS: [&str; 4] = [".title", ".body", ".message", ".head.ref"];

pub fn check(text: &str, workflow: &Node, found: &mut Assessment) {
    let events = workflow
        .get("on")
        .map(Node::descendants)
        .unwrap_or_default();
    let is_open =
        |node: &&Node| is_one_of(&node.key, OPEN_EVENTS) || is_one_of(&node.scalar(), OPEN_EVENTS);
    if !events.iter().any(is_open) {
        return;
    }
    for (_, job) in workflow.select(["jobs", "*"].into_iter()) {
        for (_, step) in job.select(["steps", "*"].into_iter()) {
            let scopes = [workflow, job, step];
            if is_agent(step)
                && let Some(prompt) = untrusted_prompt(scopes)
                && (can_write(workflow, job) || has_other_secrets(scopes))
            {
                let severity = match checks_author(job, step) {
                    true => Severity::Low,
                    false => Severity::High,
                };
                found.add(Rule::WorkflowInjection, severity, text, prompt.span.clone());
            }
        }
    }
}

fn action(step: &Node) -> &str {
    let name = step.str("uses").split('@').next().unwrap_or_default();
    name.split_once('/').map_or("", |(_owner, name)| name)
}

fn is_agent(step: &Node) -> bool {
    let commands = step.str("run").split(['\n', '|', ';', '&', '(']);
    let mut programs = commands.filter_map(|command| {
        let mut words = command.split_ascii_whitespace();
        words.find(|word| !matches!(*word, "npx" | "bunx" | "-y") && !word.contains('='))
    });
    is_one_of(action(step), keys::AGENT_ACTIONS)
        || programs
            .any(|program| is_one_of(program.trim_end_matches("@latest"), keys::AGENT_PROGRAMS))
}

/// The step's prompt, if it holds the event's text or names a variable that does.
fn untrusted_prompt(scopes: [&Node; 3]) -> Option<&Node> {
    let step = scopes[2];
    let variables: Vec<_> = variables(scopes)
        .filter(|node| is_untrusted(&node.scalar()))
        .collect();
    let inputs = step
        .select(["with", "*"].into_iter())
        .into_iter()
        .map(|(_, input)| input);
    let prompts =
        inputs.filter(|input| input.key.contains("prompt") || input.key.ends_with("args"));
    prompts.chain(step.get("run")).find(|prompt| {
        let prompt = prompt.scalar();
        is_untrusted(&prompt)
            || variables
                .iter()
                .any(|variable| prompt.contains(&variable.key))
    })
}

fn variables(scopes: [&Node; 3]) -> impl Iterator<Item = &Node> {
    let tables = scopes.into_iter().filter_map(|scope| scope.get("env"));
    tables.flat_map(|table| &table.children)
}

/// The dotted names in the `${{ }}` expressions of a value.
fn names(value: &str) -> impl Iterator<Item = &str> {
    let expressions = value
        .split("${{")
        .skip(1)
        .filter_map(|rest| rest.split("}}").next());
    expressions
        .flat_map(|code| code.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c)))
}

fn is_untrusted(value: &str) -> bool {
    names(value).any(|name| match name.strip_prefix("github.event") {
        Some("" | ".issue" | ".comment" | ".pull_request") => true,
        Some(field) => WRITTEN_FIELDS.iter().any(|end| field.ends_with(end)),
        None => name == "github.head_ref",
    })
}

/// Without `permissions`, the token has the repository's default, which may be to write.
fn can_write(workflow: &Node, job: &Node) -> bool {
    let permissions = job.get("permissions").or(workflow.get("permissions"));
    permissions.is_none_or(|permissions| {
        let mut all = permissions.descendants().into_iter();
        all.any(|node| node.key != "id-token" && node.scalar().starts_with("write"))
    })
}

fn has_other_secrets(scopes: [&Node; 3]) -> bool {
    variables(scopes)
        .chain(scopes[2].descendants())
        .any(|node| {
            let value = node.scalar();
            let mut secrets = names(&value).filter_map(|name| name.strip_prefix("secrets."));
            secrets.any(|name| {
                !keys::MODEL_SECRETS
                    .split(' ')
                    .any(|part| name.contains(part))
            })
        })
}

/// A maintainer must then start the run, though the text may still be a stranger's.
fn checks_author(job: &Node, step: &Node) -> bool {
    let inputs = step.select(["with", "*"].into_iter());
    let is_opened = (inputs.iter()).any(|(_, input)| is_one_of(&input.key, keys::GUARD_INPUTS));
    (is_one_of(action(step), keys::GUARDED_ACTIONS) && !is_opened)
        || [job, step]
            .iter()
            .any(|scope| scope.str("if").contains("author_association"))
}
