//! The plugin's files stay in step with the program.

use super::*;

#[test]
fn hooks_json_is_what_a_project_install_writes() {
    let sandbox = Sandbox::new();
    run(&sandbox, "install --project", 0);
    assert_eq!(
        include_str!("../../hooks.json"),
        text(sandbox.project.join(".claude/settings.json")),
        "renew it: cargo run -- install --project --dry-run > hooks.json"
    );
}

#[test]
fn the_plugin_has_the_version_of_the_package() {
    let plugin = json(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/.claude-plugin/plugin.json"
    ));
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
}
