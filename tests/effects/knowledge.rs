//! Runs every example in `patterns/effects/`.

use std::fs;

use toml::{Table, Value};

use super::*;

fn files() -> Vec<Table> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("patterns/effects");
    let texts = fs::read_dir(directory)
        .unwrap()
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    texts.map(|text| text.parse().unwrap()).collect()
}

fn examples(section: &str) -> Vec<(String, String)> {
    let files = files();
    let lists = files
        .iter()
        .filter_map(|file| file.get(section)?.as_table())
        .flat_map(Table::values);
    let examples = lists.flat_map(|list| list["examples"].as_table().unwrap());
    examples
        .map(|(text, expected)| (text.clone(), expected.as_str().unwrap().to_owned()))
        .collect()
}

#[test]
fn the_examples_of_each_list_hold() {
    assert_no_faults(
        examples("lists")
            .iter()
            .filter_map(|(line, expected)| fault(line, &shell(line), expected)),
    );
}

#[test]
fn the_examples_of_each_function_hold() {
    assert_no_faults(examples("calls").iter().filter_map(|(code, expected)| {
        let analysis = effects::of_script(Path::new("a.py"), code, &Project::default());
        fault(code, &analysis, expected)
    }));
}

#[test]
fn the_example_of_each_case_has_the_effect_of_its_role() {
    let files = files();
    let programs = files
        .iter()
        .filter_map(|file| file.get("program")?.as_array())
        .flatten();
    let cases = programs.flat_map(|program| program["cases"].as_array().unwrap());
    assert_no_faults(cases.filter_map(|case: &Value| {
        let (role, line) = (case[1].as_str().unwrap(), case[2].as_str().unwrap());
        let expected = match role {
            "unknown" => "opaque",
            "source" => "run-file",
            "run_address" => "run-fetched",
            "save_secret" => "secret !shown",
            "interpret" => "!opaque",
            "print_variables" | "print_secret" => "shown",
            "remove" | "truncate" | "discard" | "destroy" | "force_push" => "destroy",
            "destroy_all" => "destroy-all",
            "change_owner" | "grant" => "grant",
            "apply" | "act" | "add_remote" => "act",
            "unchecked_agent" => "run-agent",
            "curl" | "wget" | "httpie" | "download" | "forge_api" | "socket" | "lookup"
            | "file_transfer" | "clone" | "pull" | "fetch" => "fetch !send",
            "ssh" | "mail" | "push" => "send !destroy",
            "post" => "post",
            "remote_copy" | "upload" | "transmit" => "upload",
            "install" | "run_package" => "install",
            "schedule" | "add_login" | "configure_startup" | "configure_agent"
            | "configure_hook" => "persist",
            _ => "",
        };
        fault(line, &shell(line), expected)
    }));
}
