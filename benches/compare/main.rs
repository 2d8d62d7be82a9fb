//! Speeds as ratios, each measured side by side in one run: `cargo bench --bench compare`.
//!
//! Name groups to run only those: `cargo bench --bench compare -- solvers`.

mod attractors;
mod crowd;
mod frame;
mod solvers;
mod timing;

/// The name and value of each ratio that a group measured.
type Ratios = Vec<(&'static str, f64)>;

/// A group prints its own timings, and panics if what it timed gave wrong results.
type Group = (&'static str, fn() -> Ratios);

const GROUPS: &[Group] = &[
    ("solvers", solvers::compare),
    ("attractors", attractors::compare),
    ("frame", frame::compare),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let known: Vec<&str> = GROUPS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("there is no group `{unknown}`; choose from {}", known.join(", "));
        std::process::exit(2);
    }

    let mut ratios = Ratios::new();
    for (name, compare) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            println!("{name}");
            ratios.extend(compare());
            println!();
        }
    }
    for (name, value) in ratios {
        println!("ratio {name} {value:.2}");
    }
}
