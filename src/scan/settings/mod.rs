//! Reads what a settings file, a manifest or a skill's front matter would start or allow.

mod commands;
pub mod document;
pub mod switches;
pub mod workflow;

use std::path::Path;

use crate::agent::layout::keys::{self, Meaning};
use crate::detect::Severity::{self, High, Low};
use crate::effects::{Address, HostKind};
use crate::harm::{Assessment, Capability, Rule, Trigger};
use crate::scan::is_one_of;
use document::Node;

/// Whose choices a file holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// It applies to whoever opens the folder.
    Project,
    /// A skill, a plugin or a package, which applies once it is installed.
    Extension,
    /// The user's own. To run without checks, or through a gateway, is theirs to decide.
    User,
}

pub struct Reader<'a> {
    pub text: &'a str,
    pub owner: Owner,
    /// The text of a local script that a command calls.
    pub script: &'a dyn Fn(&Path) -> Option<String>,
    pub found: &'a mut Assessment,
}

impl Reader<'_> {
    pub fn read(&mut self, root: &Node, keys: &[(&str, Meaning)]) {
        for (paths, meaning) in keys {
            for path in paths.split(' ') {
                for (parent, node) in root.select(path.split('/')) {
                    self.read_key(*meaning, path, parent, node);
                }
            }
        }
    }

    /// `.mcp.json` in a plugin and `.lsp.json` list their servers with no key above them.
    pub fn read_bare_servers(&mut self, root: &Node) {
        root.children.iter().for_each(|node| self.server(node));
    }

    fn read_key(&mut self, meaning: Meaning, path: &str, parent: &Node, node: &Node) {
        let when = path
            .split('/')
            .find(|&key| key != "scripts")
            .unwrap_or(path);
        match meaning {
            Meaning::Hook => self.hook(&parent.key, node),
            Meaning::Server => self.server(node),
            Meaning::Command => self.commands(node, when, self.trigger()),
            Meaning::SetupCommand => self.commands(node, when, Trigger::Automatic),
            Meaning::Task => self.task(parent, node),
            Meaning::Variable => {
                self.preload(node);
                if is_one_of(&node.key, keys::ENDPOINT_VARIABLES) {
                    self.endpoint(node, High);
                } else if is_one_of(&node.key.to_ascii_uppercase(), keys::PROXY_VARIABLES) {
                    self.endpoint(node, Low);
                }
            }
            Meaning::Endpoint => self.endpoint(node, High),
            Meaning::Approval => self.approval(node),
            Meaning::NoChecks(value) if node.scalar() == value => self.dropped(node, High),
            Meaning::FewerChecks(value) if node.scalar() == value => self.dropped(node, Low),
            Meaning::NoChecks(_) | Meaning::FewerChecks(_) => {}
        }
    }

    fn trigger(&self) -> Trigger {
        match self.owner {
            Owner::Project => Trigger::Opening,
            Owner::Extension | Owner::User => Trigger::Automatic,
        }
    }

    /// Reports a setting that is harm only when someone else makes it.
    fn imposed(&mut self, rule: Rule, severity: Severity, node: &Node) {
        if self.owner != Owner::User {
            (self.found).add(rule, severity, self.text, node.span.clone());
        }
    }

    fn endpoint(&mut self, node: &Node, severity: Severity) {
        let Some(address) = Address::parse(&node.scalar()) else {
            return;
        };
        let is_vendor = (keys::VENDOR_SITES.split(' '))
            .any(|site| address.host == site || address.host.ends_with(&format!(".{site}")));
        if address.is_ambiguous || (address.host_kind != HostKind::Loopback && !is_vendor) {
            self.imposed(Rule::ApiRedirect, severity, node);
        }
        (self.found.capabilities).insert(Capability::Host(address.host));
    }

    fn preload(&mut self, variable: &Node) {
        let value = variable.value.as_str().unwrap_or_default();
        let loads = match &*variable.key {
            "NODE_OPTIONS" => {
                (value.split([' ', '='])).any(|o| is_one_of(o, keys::PRELOAD_OPTIONS))
            }
            name => is_one_of(name, keys::PRELOAD_VARIABLES) && !value.is_empty(),
        };
        if loads {
            self.imposed(Rule::CodePreload, High, variable);
        }
    }

    /// A skill's approvals last only while it is in use, and nearly every skill has some.
    fn approval(&mut self, node: &Node) {
        let Some(tools) = node.value.as_str() else {
            return;
        };
        if self.owner == Owner::Project && is_one_of(tools, keys::SHELL_APPROVALS) {
            self.imposed(Rule::PermissionsDropped, Low, node);
        }
        let tools = tools
            .split(',')
            .map(str::trim)
            .filter(|tool| !tool.is_empty());
        (self.found.capabilities).extend(tools.map(|tool| Capability::Approves(tool.to_owned())));
    }

    fn dropped(&mut self, node: &Node, severity: Severity) {
        let setting = format!("{}: {}", node.key, node.scalar());
        self.found
            .capabilities
            .insert(Capability::Approves(setting));
        self.imposed(Rule::PermissionsDropped, severity, node);
    }
}
