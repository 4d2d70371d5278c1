//! The packages that a command installs, or that a manifest depends on.

use super::interpreters::unversioned;
use super::{Command, is_one_of};
use crate::taint::text::{address, tokens};

/// Programs, and their subcommands whose operands are packages.
const INSTALLERS: [(&str, &str); 10] = [
    ("npm pnpm yarn bun deno", "install i add"),
    (
        "pip pipx uv poetry pdm pipenv conda mamba micromamba pixi",
        "install add",
    ),
    ("cargo", "add install binstall"),
    ("go", "get install"),
    ("gem bundle", "install add"),
    ("composer", "require"),
    ("dotnet", "add install"),
    (
        "apt apt-get dnf yum zypper apk brew port snap choco winget scoop",
        "install add tap",
    ),
    ("gh helm claude gemini codex", "install"),
    ("docker podman", "pull"),
];
/// The same for those that fetch and run their first operand.
const RUNNERS: [(&str, &str); 5] = [
    ("npm pnpm yarn bun", "exec dlx x create"),
    ("pipx uv", "run"),
    ("go", "run"),
    ("docker podman", "run"),
    ("npx bunx uvx pnpx", ""),
];
const INSTALLER_OPTIONS: &str = "-r -C -F --requirement --features --version --path --filter --prefix \
    --target --python --group --branch --tag --rev";
const RUNNER_OPTIONS: &str = "-e -v -p -w -u -m -h -l --python --name --env --env-file --volume --mount --network --platform \
    --user --gpus --workdir --entrypoint --publish --memory --cpus --label --restart --add-host";

/// Files that name a project's dependencies.
pub const MANIFESTS: &str = "package.json Cargo.toml pyproject.toml requirements.txt requirements-dev.txt \
    go.mod Gemfile composer.json Dockerfile compose.yaml docker-compose.yml";

/// Whether everyone knows this package of the registry behind a program or a manifest.
pub fn is_well_known(installer: &str, name: &str) -> bool {
    let mut lines = include_str!("well-known.txt").lines();
    let registry = lines.find(|line| {
        line.strip_prefix("> ")
            .is_some_and(|heading| is_one_of(installer, heading))
    });
    registry.is_some()
        && lines
            .take_while(|line| !line.is_empty())
            .any(|line| is_one_of(name, line))
}

pub fn installed(command: &Command) -> Option<Vec<&str>> {
    let program = unversioned(command.program());
    let after_subcommand = |table: &[(&str, &str)], valued| {
        let (_, subcommands) = table
            .iter()
            .find(|(programs, _)| is_one_of(program, programs))?;
        let mut operands = command.operands(valued);
        if !subcommands.is_empty() {
            // `uv pip install` and `yarn global add` have a word in between.
            let at = operands
                .iter()
                .take(3)
                .position(|word| is_one_of(word, subcommands))?;
            operands.drain(..=at);
        }
        Some(operands)
    };
    // In pnpm, `-r` names no file.
    let options = match program {
        "pnpm" => INSTALLER_OPTIONS.trim_start_matches("-r "),
        _ => INSTALLER_OPTIONS,
    };
    let mut packages = after_subcommand(&INSTALLERS, options).or_else(|| {
        let mut operands = after_subcommand(&RUNNERS, RUNNER_OPTIONS)?;
        operands.truncate(1);
        // Without a version, `go run` runs the project's own code.
        operands.retain(|package| program != "go" || package.contains('@'));
        operands.extend(command.values("--package --from --with"));
        operands.extend(command.values("-p").filter(|_| program == "npx"));
        Some(operands)
    })?;
    packages.retain(|package| !package.starts_with(['.', '/', '~', '$']) && *package != "package");
    Some(packages)
}

/// The names that stand before a version in part of a manifest, or alone on a line of a list.
pub fn declared<'t>(file_name: &str, text: &'t str) -> Vec<&'t str> {
    let is_list = file_name.starts_with("requirements");
    let name_in = |line: &'t str| {
        let mut names = Vec::new();
        let mut previous: Option<&str> = None;
        for token in tokens(line).take_while(|token| !token.text.starts_with('#')) {
            // A bare number is a setting, such as a line length.
            let is_constraint = token.is_quoted()
                || token.gap.ends_with(['=', '^', '>'])
                || token.text.starts_with('v');
            let is_version =
                token.text == "version" || (is_constraint && address::is_version(token.text));
            match previous {
                None if is_list => names.push(token.text),
                Some(name) if is_version && !is_list => names.push(name),
                _ => {}
            }
            previous = Some(token.text);
        }
        names
    };
    // In a patch, each new line starts with a plus.
    let mut names: Vec<_> = text
        .lines()
        .map(|line| line.trim_start_matches('+'))
        .flat_map(name_in)
        .collect();
    names.retain(|name| {
        !address::is_version(name)
            && !name.ends_with("version")
            && !is_one_of(name, "edition resolver node python requires-python")
    });
    names
}
