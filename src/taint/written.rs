//! What text that is written to a file will do once the file is used.

use std::path::Path;

use super::shell::fetch;
use super::shell::packages::{self, MANIFESTS};
use super::text::is_one_of;
use super::uses::{Effects, Reach, Use};

pub fn of_written(effects: &mut Effects, path: &Path, text: &str) {
    const STARTUP_FILES: &str = ".bashrc .bash_profile .zshrc .zshenv .zprofile .profile config.fish \
        authorized_keys .gitconfig .gitmodules .npmrc .yarnrc .yarnrc.yml .pypirc pip.conf .mcp.json";
    const STARTUP_PLACES: [&str; 6] = [
        "/.ssh/",
        "/.git/",
        "/.cargo/config",
        "/LaunchAgents/",
        "/systemd/",
        "/autostart/",
    ];
    const SYSTEM_SETTINGS: [&str; 4] = [
        "/etc",
        "/private/etc",
        "/usr/local/etc",
        "/opt/homebrew/etc",
    ];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let whole = path.to_string_lossy().replace('\\', "/");
    if is_one_of(&name, STARTUP_FILES)
        || STARTUP_PLACES.iter().any(|place| whole.contains(place))
        || SYSTEM_SETTINGS.iter().any(|place| path.starts_with(place))
    {
        effects.uses.push(Use::StartupFile(name.to_string()));
        effects.addresses_in(text, Reach::Install);
    } else {
        effects.addresses_in(text, Reach::Store);
    }
    if is_one_of(&name, MANIFESTS) {
        packages::declared(&name, text)
            .into_iter()
            .for_each(|package| effects.package(&name, package));
    }
    if is_one_of(extension, "sh bash zsh") || text.starts_with("#!/") {
        effects.uses.extend(fetch::in_script(text));
    }
    // Line by line, so that neither other syntax nor the length of a file hides a command.
    if is_one_of(extension, "sh bash zsh ps1 yml yaml json toml") || extension.is_empty() {
        let text = text.replace("\\\n", " ");
        effects
            .uses
            .extend(text.lines().flat_map(fetch::in_file_line));
    }
}
