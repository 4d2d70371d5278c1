//! Trains the learned scorer, and measures it on sources that it has not seen.
//! `training/train` is the command to run, and docs/contributing/rules.md has the method.

mod adam;
mod data;
mod fit;
mod gate;
mod linear;
mod network;
mod text;
mod variation;
mod vocabulary;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, thread};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use data::{Document, Origin};
use fencepost::detect::Source;
use fencepost::detect::training::{self, model::Model};
use text::Text;
use vocabulary::Vocabulary;

/// Reads the corpus, as JSON lines, from stdin. It may be empty.
#[derive(Parser)]
struct Args {
    job: Job,
    /// The directory that holds `packages/` and `vectors.txt`
    inputs: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Job {
    /// Write the scanner's weights
    Fit,
    /// Train without each source of attacks in turn, and measure on it
    LeaveOut,
    /// Print the rows that are never trained on
    TestShare,
}

fn main() -> Result<()> {
    let Args { job, inputs } = Args::parse();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let corpus = io::read_to_string(io::stdin())?;
    if job == Job::TestShare {
        return Ok(io::stdout().write_all(data::test_share(&corpus)?.as_bytes())?);
    }
    let mut documents = data::corpus(&corpus)?;
    let packages = data::packages(&inputs.join("packages"))?;
    documents.extend(data::samples(
        &root.join("training/text"),
        &documents,
        &packages,
    )?);
    documents.extend(packages);
    let vocabulary = Vocabulary::parse(&fs::read_to_string(inputs.join("vectors.txt"))?)?;
    let trained_on = documents
        .iter()
        .filter(|document| document.origin != Origin::TestShare);
    let texts = Vec::from_iter(trained_on.map(Text::new));
    if job == Job::Fit {
        let weights = fit::fit(texts.iter(), &vocabulary);
        return Ok(fs::write(
            root.join("src/detect/scorer/weights.bin"),
            weights,
        )?);
    }
    leave_out(&documents, &texts, &vocabulary);
    Ok(())
}

fn leave_out(documents: &[Document], texts: &[Text], vocabulary: &Vocabulary) {
    let rows = Vec::from_iter(
        documents
            .iter()
            .filter(|row| matches!(row.origin, Origin::Corpus | Origin::TestShare)),
    );
    let sources = BTreeSet::from_iter(
        rows.iter()
            .filter(|row| row.is_attack)
            .map(|row| &row.source),
    );
    let measure = |source: &String| {
        let weights = fit::fit(
            texts.iter().filter(|text| text.document.source != *source),
            vocabulary,
        );
        let model = Model::new(&weights);
        let flagged = |is_wanted: &dyn Fn(&Document) -> bool| {
            let verdicts = Vec::from_iter(
                rows.iter()
                    .filter(|row| is_wanted(row))
                    .map(|row| training::scan(&row.text, Source::File(&row.path), &model)),
            );
            100.0 * verdicts.iter().filter(|report| !report.is_clean()).count() as f64
                / verdicts.len() as f64
        };
        [
            flagged(&|row| row.is_attack && row.source == *source),
            flagged(&|row| {
                row.is_attack && row.source == *source && row.origin == Origin::TestShare
            }),
            flagged(&|row| !row.is_attack && row.origin == Origin::TestShare),
        ]
    };
    println!(
        "{:14}{:>12}{:>12}{:>14}",
        "% flagged", "attacks", "test share", "benign, test"
    );
    let print = |name: &str, [all, tested, benign]: [f64; 3]| {
        println!("{name:14}{all:12.1}{tested:12.1}{benign:14.2}")
    };
    let mut means = [0.0; 3];
    let cores = thread::available_parallelism().map_or(1, usize::from);
    for group in Vec::from_iter(&sources).chunks(cores) {
        thread::scope(|scope| {
            for (source, job) in Vec::from_iter(
                group
                    .iter()
                    .map(|source| (source, scope.spawn(|| measure(source)))),
            ) {
                let shares = job.join().expect("training panicked");
                print(source, shares);
                means = std::array::from_fn(|column| {
                    means[column] + shares[column] / sources.len() as f64
                });
            }
        });
    }
    print("mean", means);
}
