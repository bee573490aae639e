//! What `cdsl compare` says of each kernel.

use crate::kernels::Kernel;
use crate::tools::{CDSL, RUNS, command, geometric_mean, json, number, table};

pub const SCHEDULERS: [&str; 6] = ["best", "unified", "bug", "uas", "wcet", "fbtp"];

pub struct Comparison {
    pub name: &'static str,
    pub bound: f64,
    cause: String,
    /// For each of [`SCHEDULERS`].
    pub figures: [Figures; 6],
}

pub struct Figures {
    pub cycles: f64,
    pub spills: f64,
    pub milliseconds: f64,
}

impl Comparison {
    pub fn measure(kernel: &Kernel) -> Comparison {
        let runs = [(); RUNS]
            .map(|()| json(command(CDSL, &["compare"]).args(kernel.choice()).args(&kernel.arguments)));
        let figures = SCHEDULERS.map(|scheduler| {
            let all = |field| runs.each_ref().map(|run| number(&run["schedulers"][scheduler][field]));
            let cycles = all("cycles");
            assert_eq!(cycles, [cycles[0]; RUNS], "`{scheduler}` differs from run to run on {}", kernel.name);
            let milliseconds = all("compile_ms").into_iter().fold(f64::INFINITY, f64::min);
            Figures { cycles: cycles[0], spills: all("spills")[0], milliseconds }
        });
        let cause = runs[0]["schedule_bound_by"].as_str().expect("the bound has a cause").to_owned();
        Comparison { name: kernel.name, bound: number(&runs[0]["schedule_bound"]), cause, figures }
    }
}

fn percent_over(ratio: f64) -> String {
    format!("+{:.1}%", 100.0 * (ratio - 1.0))
}

pub fn cycles(comparisons: &[Comparison]) -> String {
    let rows = comparisons.iter().map(|Comparison { name, bound, cause, figures }| {
        let mut row = vec![(*name).to_owned(), cause.clone(), bound.to_string()];
        row.extend(figures.iter().map(|figures| figures.cycles.to_string()));
        row[3] += &format!(" ({})", percent_over(figures[0].cycles / bound));
        row
    });
    let means = (0..SCHEDULERS.len()).map(|at| {
        percent_over(geometric_mean(
            comparisons.iter().map(|kernel| kernel.figures[at].cycles / kernel.bound),
        ))
    });
    let means =
        ["Over the bound, geometric mean", "", ""].map(str::to_owned).into_iter().chain(means).collect();
    table(&[&["Kernel", "Bound set by", "Bound"][..], &SCHEDULERS].concat(), rows.chain([means]))
}

pub fn costs(comparisons: &[Comparison]) -> String {
    let rows = comparisons.iter().map(|kernel| {
        let cells =
            kernel.figures.iter().map(|figures| format!("{:.1} ({})", figures.milliseconds, figures.spills));
        [kernel.name.to_owned()].into_iter().chain(cells).collect()
    });
    table(&[&["Milliseconds (spills)"][..], &SCHEDULERS].concat(), rows)
}
