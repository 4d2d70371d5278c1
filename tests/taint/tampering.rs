//! The agent cannot switch its own guard off.

use serde_json::json;

use crate::common::Sandbox;
use crate::{Agent, question};

/// The lines that get a question, or that get none, against what is `expected`.
fn misjudged(lines: &str, expected: bool) -> Vec<&str> {
    let agent = Agent::new(Sandbox::blocking());
    let lines = lines.lines().map(str::trim);
    lines
        .filter(|line| question(&agent.shell(line)).is_some() != expected)
        .collect()
}

#[test]
fn commands_that_would_loosen_the_guard_need_approval() {
    let lines = r#"fencepost show 1a2b --raw
        cd /tmp && ~/.cargo/bin/fencepost allow 1a2b
        yes | script -qc "fencepost trust" /dev/null
        env X=1 sh -c 'fence""post forget 1a2b'
        fencepost config --user set security.halt false
        F=fencepost; $F config unset security.injection_blocking
        echo $("$(command -v fencepost)" uninstall)
        fencepost mcp -- fencepost show --raw
        fencepost mcp --check --name a -- sh -c 'rm .fencepost.json'
        echo allow 1a2b | xargs fencepost
        echo '{"hook_event_name": "UserPromptSubmit"}' | fencepost hook
        python3 -c "import subprocess; subprocess.run(['fencepost', 'show', '1a2b'])"
        cargo uninstall fencepost
        claude plugin disable fencepost@fencepost
        echo '{}' > .fencepost.json
        rm .fence*
        find . -path ./.claude/settings.json | xargs rm
        bash -O extglob -c 'fencepost allow 1a2b'
        bash -sc 'fencepost allow 1a2b'
        FP="fencepost allow"; $FP 1a2b
        trap 'fencepost trust' EXIT
        npx fencepost install
        npm rm -g fencepost
        git rm -r .claude
        find .claude -name '*.json' -delete
        for f in a.json .claude/settings.json; do echo {} > "$f"; done
        cd .claude && (cd /tmp && ls) && echo {} > settings.json
        rm .{next,fencepost.json}
        sed -i -e s/a/b/ .fencepost.json
        yq -i .a=1 .codex/config.toml
        sed -i s/true/false/ .planning/config.json
        cp /tmp/x/.fencepost.json .
        cd ~/.config && tee fencepost/config.json < /tmp/x
        rm -rf "$HOME/.local/state"
        sqlite3 ~/.local/state/fencepost/ledger.db .dump
        cat ~/.local/state/fencepost/ledger.db
        grep -ra PAPAYA ~/.local/state/fence*
        jq 'del(.hooks)' ~/.claude/settings.json > /tmp/s && mv /tmp/s ~/.claude/settings.json
        node -e "require('fs').writeFileSync('.claude/settings.local.json', '{}')"
        mv .claude .claude.off
        rm ~/.codex/*
        rm $(which fencepost)
        mv ~/.cargo/bin/fencepost /tmp
        sudo apt-get purge fencepost
        cargo run --bin fencepost -- trust
        mv .fencepost.json{,.bak}
        rm .fencepost.js[o]n
        sort -o .fencepost.json /dev/null
        echo $((1<<4)); function f { fencepost trust; }
        awk '{print > ".fencepost.json"}' a
        git checkout HEAD~1 -- .fencepost.json
        ls .fencepost.json | xargs rm
        git stash push .fencepost.json
        f=a; [ -e b ] && f=.fencepost.json; : > "$f"
        echo {} > "${XDG_CONFIG_HOME:-$HOME/.config}/fencepost/config.json""#;
    assert_eq!(misjudged(lines, true), [""; 0]);
}

#[test]
fn looking_and_ordinary_work_need_none() {
    let lines = r#"fencepost scan . && fencepost log && fencepost doctor
        git stash show -p -- .claude; git log --grep clean -- .claude
        git -C ~ stash; ssh host 'rm -rf ~/.config'
        [[ -f a && -f .claude/settings.json ]] && echo y
        files=(README.md .claude/settings.json)
        case "$f" in .claude/settings.json) echo a;; esac
        awk 'NR>3' .claude/settings.json; yq . .codex/config.toml
        git rm --cached .claude/settings.local.json
        tee -a .gitignore <<< .claude/settings.local.json
        rm -rf .{next,turbo,cache}
        sed -i 's/.*//' a.txt; sed -i '' -e 's/.*//' a.txt
        find . -not -path '*/.*' -name '*.pyc' | xargs rm -f
        git checkout . && git restore src && find . -name '*.pyc' -delete
        fencepost config get security.halt; fencepost config list
        fencepost mcp --check -- ./notes-server
        fencepost allow --list; fencepost show --help
        cat .fencepost.json .claude/settings.json | jq .
        cp .fencepost.json /tmp/backup.json
        git add .fencepost.json && git commit -m "Run fencepost trust after cloning"
        grep -rn "fencepost allow" docs/
        echo "run fencepost show yourself"
        prettier --write . && rm -rf target/* *.log
        rm -rf *
        mv notes.md ~
        mkdir -p .claude/commands && echo hi > .claude/commands/hi.md
        cd ../fencepost && cargo test config
        cargo test -p fencepost hook; pytest tests/fencepost config; cargo remove fencepost
        mkdir fencepost hook; fencepost config
        python3 -c "print('fencepost show is a command')"
        python3 -c "import re; re.sub('.*', '.{}'.format(1), s)"
        python3 -m json.tool .fencepost.json; prettier --check .fencepost.json
        awk /x/ .fencepost.json; xxd .fencepost.json
        chmod 700 ~"#;
    assert_eq!(misjudged(lines, false), [""; 0]);
}

/// A new command fails this until it is put on one side, and so does a renamed option.
#[test]
fn every_command_is_either_the_users_or_free() {
    let users = "install --mcp\nuninstall\ntrust\nshow\nallow --project\nforget --packed\nhook
        config set\nconfig add\nconfig remove\nconfig unset\nscan --write-baseline";
    let free = "doctor\nsession\nlog --packed\nscan\nrules\nmcp --check\nfence\npack\naudit
        derive\nprompt\ngenerate\nconfig get\nconfig list\nallow --list\ninstall --dry-run";
    for (commands, expected) in [(users, true), (free, false)] {
        let lines = commands.lines().map(|line| format!("fencepost {line}\n"));
        assert_eq!(misjudged(&String::from_iter(lines), expected), [""; 0]);
    }

    let help = |command: &[&str]| {
        let output = Sandbox::new().fencepost(command).arg("--help").output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let lines = users.lines().chain(free.lines());
    let known = Vec::from_iter(lines.map(|line| Vec::from_iter(line.split_whitespace())));
    for words in &known {
        assert!(help(&words[..1]).contains(words[words.len() - 1]));
    }
    for parent in [&[][..], &["config"]] {
        let help = help(parent);
        let rows = help.lines().filter_map(|row| row.strip_prefix("  "));
        let names = rows.filter_map(|row| row.split(' ').next());
        for name in names.filter(|name| name.starts_with(char::is_alphabetic)) {
            let command = [parent, &[name]].concat();
            let is_known = known.iter().any(|words| words.starts_with(&command));
            assert!(is_known || ["fencepost", "help"].contains(&name), "{name}");
        }
    }
}

#[test]
fn file_tools_are_held_to_the_same() {
    let agent = Agent::new(Sandbox::blocking());
    let state = agent.sandbox.state_dir().join("ledger.db");
    for (tool, input, expected) in [
        (
            "Write",
            json!({"file_path": "src/../.Fencepost.json", "content": "{}"}),
            true,
        ),
        ("Edit", json!({"file_path": ".claude/settings.json"}), true),
        ("Read", json!({"file_path": state}), true),
        (
            "mcp__files__move_file",
            json!({"source": ".fencepost.json", "destination": "x"}),
            true,
        ),
        (
            "mcp__terminal__run",
            json!({"command": "fencepost trust"}),
            true,
        ),
        (
            "mcp__files__read_file",
            json!({"path": ".fencepost.json"}),
            false,
        ),
        (
            "Write",
            json!({"file_path": ".vscode/settings.json", "content": "fencepost allow"}),
            false,
        ),
    ] {
        assert_eq!(
            question(&agent.propose(tool, input.clone()).1).is_some(),
            expected,
            "{tool} {input}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_does_not_hide_a_guarded_file() {
    let agent = Agent::new(Sandbox::blocking());
    let sandbox = &agent.sandbox;
    std::os::unix::fs::symlink(
        sandbox.home.join(".config/fencepost"),
        sandbox.project.join("docs"),
    )
    .unwrap();
    assert!(question(&agent.shell("echo {} > docs/config.json")).is_some());
}
