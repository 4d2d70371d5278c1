//! Where each client lists its MCP servers, for `install --mcp`.

use std::path::{Path, PathBuf};

use super::settings::{self, CODEX, COPILOT, CURSOR, GEMINI, OPENCODE};

/// A program that starts MCP servers. It need not have hooks.
pub struct Client {
    /// The value of `install --agent`.
    pub name: &'static str,
    pub title: &'static str,
    /// The user's own files, given their home.
    pub user_files: fn(&Path) -> Vec<PathBuf>,
    /// A project's files, from its root.
    pub project_files: &'static [&'static str],
    /// The keys that lead to a table of servers. `*` is any key.
    pub tables: &'static [&'static [&'static str]],
    /// The key of an entry that lists the variables which a server inherits, if it gets only those.
    pub inherited: Option<&'static str>,
}

const MCP_SERVERS: &[&[&str]] = &[&["mcpServers"]];

pub const CLIENTS: &[Client] = &[
    Client {
        name: "claude",
        title: settings::CLAUDE.title,
        user_files: |home| {
            vec![settings::dir_from("CLAUDE_CONFIG_DIR", home.to_owned()).join(".claude.json")]
        },
        project_files: &[".mcp.json"],
        tables: &[&["mcpServers"], &["projects", "*", "mcpServers"]],
        inherited: None,
    },
    Client {
        name: "claude-desktop",
        title: "Claude Desktop",
        user_files: |home| vec![applications(home).join("Claude/claude_desktop_config.json")],
        project_files: &[],
        tables: MCP_SERVERS,
        inherited: None,
    },
    Client {
        name: CODEX.name,
        title: CODEX.title,
        user_files: |home| vec![(CODEX.user_dir)(home).join("config.toml")],
        project_files: &[".codex/config.toml"],
        tables: &[&["mcp_servers"]],
        inherited: Some("env_vars"),
    },
    Client {
        name: COPILOT.name,
        title: COPILOT.title,
        user_files: |home| vec![(COPILOT.user_dir)(home).join("mcp-config.json")],
        project_files: &[".mcp.json", ".github/mcp.json"],
        tables: MCP_SERVERS,
        inherited: None,
    },
    Client {
        name: CURSOR.name,
        title: CURSOR.title,
        user_files: |home| vec![(CURSOR.user_dir)(home).join("mcp.json")],
        project_files: &[".cursor/mcp.json"],
        tables: MCP_SERVERS,
        inherited: None,
    },
    Client {
        name: GEMINI.name,
        title: GEMINI.title,
        user_files: |home| vec![(GEMINI.user_dir)(home).join("settings.json")],
        project_files: &[".gemini/settings.json"],
        tables: MCP_SERVERS,
        inherited: None,
    },
    Client {
        name: OPENCODE.name,
        title: OPENCODE.title,
        user_files: |home| {
            let names = ["config.json", "opencode.json", "opencode.jsonc"];
            names
                .map(|name| (OPENCODE.user_dir)(home).join(name))
                .into()
        },
        project_files: &["opencode.json", "opencode.jsonc"],
        tables: &[&["mcp"]],
        inherited: None,
    },
    Client {
        name: settings::VSCODE.name,
        title: settings::VSCODE.title,
        user_files: |home| vec![applications(home).join("Code/User/mcp.json")],
        project_files: &[".vscode/mcp.json"],
        tables: &[&["servers"]],
        inherited: None,
    },
];

impl Client {
    /// `None` for a client that has no hooks.
    pub fn setup(&self) -> Option<&'static settings::Setup> {
        settings::SETUPS
            .iter()
            .copied()
            .find(|setup| setup.name == self.name)
    }
}

/// Where desktop applications keep their settings.
fn applications(home: &Path) -> PathBuf {
    if cfg!(target_os = "macos") {
        home.join("Library/Application Support")
    } else if cfg!(windows) {
        settings::dir_from("APPDATA", home.join("AppData/Roaming"))
    } else {
        settings::dir_from("XDG_CONFIG_HOME", home.join(".config"))
    }
}
