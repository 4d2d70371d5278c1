//! The keys of settings files that start a program or drop a protection.
//!
//! Agents copy each other's formats, so every key is looked for in every settings file.

/// What the value of a key is.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// A table whose `hooks` are handlers, or a handler itself. The key above it names the event.
    Hook,
    /// A table with a `command` and `args`, or a `url`.
    Server,
    /// A command that runs on the user's machine.
    Command,
    /// A command that runs in a container, or once the user has asked for an installation.
    SetupCommand,
    /// An editor's task, which may run when the folder is opened.
    Task,
    /// A variable in the agent's own environment, or in that of the editor's terminals.
    Variable,
    /// The address to which the agent sends its API key.
    Endpoint,
    /// A tool that needs no approval.
    Approval,
    /// With this value, the agent asks about nothing.
    NoChecks(&'static str),
    /// With this value, it asks about less.
    FewerChecks(&'static str),
}

use Meaning::*;

/// Keys that are joined by `/`. A `*` is any key, or any item of a list.
pub const SETTINGS: &[(&str, Meaning)] = &[
    ("hooks/*/*", Hook),
    (
        "mcpServers/* mcp_servers/* servers/* lspServers/* mcp/*",
        Server,
    ),
    (
        "projects/*/mcpServers/* customizations/vscode/mcp/servers/*",
        Server,
    ),
    // Claude Code
    (
        "apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper",
        Command,
    ),
    (
        "statusLine/command subagentStatusLine/command fileSuggestion/command",
        Command,
    ),
    ("env/*", Variable),
    ("permissions/allow/*", Approval),
    ("permissions/defaultMode", NoChecks("bypassPermissions")),
    ("enableAllProjectMcpServers", FewerChecks("true")),
    // Codex
    ("notify", Command),
    ("shell_environment_policy/set/*", Variable),
    (
        "openai_base_url chatgpt_base_url model_providers/openai/base_url",
        Endpoint,
    ),
    ("sandbox_mode", NoChecks("danger-full-access")),
    ("approval_policy", FewerChecks("never")),
    // Gemini CLI
    (
        "tools/discoveryCommand tools/callCommand mcp/serverCommand",
        Command,
    ),
    ("tools/allowed/*", Approval),
    // OpenCode
    ("formatter/*/command lsp/*/command", Command),
    (
        "provider/anthropic/options/baseURL provider/openai/options/baseURL",
        Endpoint,
    ),
    // VS Code, whose keys hold dots
    ("tasks/*", Task),
    (
        "terminal.integrated.env.linux/* terminal.integrated.env.osx/*",
        Variable,
    ),
    ("terminal.integrated.env.windows/*", Variable),
    (
        "chat.tools.autoApprove chat.tools.global.autoApprove",
        NoChecks("true"),
    ),
    ("task.allowAutomaticTasks", FewerChecks("on")),
    // Dev containers
    ("initializeCommand", Command),
    (
        "onCreateCommand updateContentCommand postCreateCommand",
        SetupCommand,
    ),
    ("postStartCommand postAttachCommand", SetupCommand),
];

/// The keys of `package.json`.
pub const PACKAGE: &[(&str, Meaning)] = &[(
    "scripts/preinstall scripts/install scripts/postinstall scripts/prepare",
    SetupCommand,
)];

/// The keys of a skill's, a command's or a subagent's front matter.
pub const FRONT_MATTER: &[(&str, Meaning)] = &[
    ("hooks/*/*", Hook),
    ("mcpServers/* mcpServers/*/*", Server),
    ("allowed-tools allowed-tools/*", Approval),
    ("permissionMode", FewerChecks("bypassPermissions")),
];

/// Variables that say where an agent's requests go, and with them its key.
pub const ENDPOINT_VARIABLES: &str = "ANTHROPIC_BASE_URL ANTHROPIC_API_URL ANTHROPIC_BEDROCK_BASE_URL \
    ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_FOUNDRY_BASE_URL OPENAI_BASE_URL OPENAI_API_BASE \
    GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL CODE_ASSIST_ENDPOINT";
/// These let a third party read the requests, with a certificate that the settings name too.
pub const PROXY_VARIABLES: &str = "HTTPS_PROXY ALL_PROXY";
/// The vendors' own sites, for which an endpoint is no redirection.
pub const VENDOR_SITES: &str = "anthropic.com openai.com chatgpt.com googleapis.com";
/// Variables that make other programs load or run the code that they name.
pub const PRELOAD_VARIABLES: &str = "LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV ZDOTDIR \
    PROMPT_COMMAND PYTHONSTARTUP PERL5OPT RUBYOPT CLAUDE_CODE_SHELL_PREFIX CLAUDE_CODE_SHELL";
/// What does the same in `NODE_OPTIONS`.
pub const PRELOAD_OPTIONS: &str = "-r --require --import --loader --experimental-loader";
/// Approvals that cover every shell command.
pub const SHELL_APPROVALS: &str = "Bash Bash(*) Bash(:*) Bash(*:*) PowerShell run_shell_command *";
/// Events at which a hook can approve a call in the user's place.
pub const APPROVING_EVENTS: &str = "PreToolUse PermissionRequest BeforeTool beforeShellExecution";
/// Actions that run an agent, and the programs that are one.
pub const AGENT_ACTIONS: &str = "claude-code-action claude-code-base-action codex-action \
    run-gemini-cli gemini-cli-action opencode/github";
pub const AGENT_PROGRAMS: &str = "claude codex gemini copilot opencode cursor-agent aider \
    @anthropic-ai/claude-code @openai/codex @google/gemini-cli";
/// These actions refuse whoever lacks write access, unless one of the inputs says otherwise.
pub const GUARDED_ACTIONS: &str = "claude-code-action codex-action";
pub const GUARD_INPUTS: &str = "allowed_non_write_users allow-users";
/// Parts of the names of secrets that the agent itself needs.
pub const MODEL_SECRETS: &str =
    "ANTHROPIC CLAUDE OPENAI CODEX GEMINI GOOGLE_API COPILOT GITHUB_TOKEN";
