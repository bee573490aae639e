//! `cdsl report` and `cdsl explore`.

use serde_json::{Value, json};

use crate::{Folder, MIX};

const KERNELS: &str = "
#[no_inline]
fn square(x: u32) -> u32 {
    x * x
}

pub fn chain(mut x: u32, count: u32) -> u32 {
    for _ in 0..count {
        x = x * x + 1;
    }
    x
}

pub fn sums(xs: [u32; 32], ys: [u32; 32]) -> [u32; 32] {
    let mut sums = xs;
    for i in 0..32 {
        sums[i] += ys[i];
    }
    sums
}

pub fn calls(x: u32, y: u32) -> u32 {
    square(square(x) + y) + y
}

pub fn lookup(x: u32) -> u32 {
    const T: [u8; 256] = [for i in 0..256 => (i * i * i + 7) as u8];
    sbox(T, x)
}

pub fn half(x: f32) -> f32 {
    x * 0.5
}
";

fn folder() -> Folder {
    Folder::with(&[("k.cdsl", KERNELS), ("mix.cdsl", MIX)])
}

fn between<'t>(text: &'t str, start: &str, end: &str) -> &'t str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

/// The command's JSON, the page, and the page's own JSON.
fn report(folder: &Folder, line: &str) -> (Value, String, Value) {
    let summary = folder.json(&format!("report {line} -o page.html"));
    let page = folder.read("page.html");
    let data = serde_json::from_str(between(&page, "type=\"application/json\">", "</script>")).unwrap();
    (summary, page, data)
}

/// The rows of the table under a title, with `|` between cells.
fn rows(page: &str, title: &str) -> Vec<String> {
    let table = between(page, &format!("<h2>{title}</h2>"), "</table>").replace("</td>", "|");
    let text = |row: &str| row.split('<').map(|part| part.rsplit('>').next().unwrap()).collect();
    table.split("<tr>").filter(|row| row.contains("<td")).map(text).collect()
}

#[test]
fn a_report_finds_the_recurrence_of_a_loop() {
    let (summary, page, _) =
        report(&folder(), "k.cdsl --entry chain x=3 count=100 --set units.mul.latency=5");
    assert!(
        summary["verdict"].as_str().unwrap().starts_with("`chain` is bound by a recurrence"),
        "{summary}"
    );
    assert_eq!(summary["advice"][0]["set"], json!(["units.mul.latency=2"]));
    assert!(rows(&page, "Cycles by source line")[0].starts_with("k.cdsl:9|x = x * x + 1;|"));
    assert!(rows(&page, "Cycles by loop")[0].starts_with("k.cdsl:8|100|6|600|"));
    assert!(rows(&page, "Critical paths of the hottest blocks")[0].contains("|6|1 × ADD32 1 × MULLO |"));
}

#[test]
fn a_report_accounts_for_every_cycle_and_instruction() {
    let folder = folder();
    for line in [
        "k.cdsl --entry calls x=1 y=2 --target ecc4",
        "k.cdsl --entry sums xs=random:32 ys=random:32 --target dsp4",
        "mix.cdsl key=1 data=random:9 --protect all",
        "mix.cdsl key=1 data=random:9 --protect all --target dsp4",
    ] {
        let (summary, page, data) = report(&folder, line);
        assert_eq!(summary["cycles"], folder.json(&format!("run {line}"))["cycles"]);
        let cycles = summary["cycles"].as_f64().unwrap();
        for title in ["Where the cycles go", "Cycles by source line"] {
            let parts = rows(&page, title);
            let sum: f64 =
                parts.iter().map(|row| row.rsplit('|').nth(2).unwrap().parse::<f64>().unwrap()).sum();
            assert!((sum - cycles).abs() <= 0.5 * parts.len() as f64, "{line}: {parts:?}");
        }
        assert!(data["steps"].as_array().unwrap().len() as u64 >= summary["instructions"].as_u64().unwrap());
        for (file, key) in data["files"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| ["live", "reads", "writes"].map(|key| (it, key)))
        {
            let most = file["used"][key].as_array().unwrap().iter().filter_map(Value::as_u64).max();
            assert!(most <= file["most"][key].as_u64(), "{line}: {key}");
        }
    }
}

#[test]
fn a_report_shows_calls_registers_unrolled_loops_and_pages() {
    let folder = folder();
    let (_, page, data) = report(&folder, "k.cdsl --entry calls x=1 y=2 --set clusters=1");
    assert_eq!(rows(&page, "Cycles by routine")[0].rsplitn(3, '|').last(), Some("square|2|1|2"));
    // The last bundle is `square`, in which its argument is live, and so is the caller's `y`.
    let live = |file: usize| {
        data["files"][file]["used"]["live"].as_array().unwrap().last().unwrap().as_u64().unwrap()
    };
    assert_eq!(live(0) + live(1), 2);

    let (summary, page, _) = report(&folder, "k.cdsl --entry sums xs=random:32 ys=random:32");
    assert_eq!(summary["verdict"], "`sums` is bound by slots in all of its 32 cycles.");
    assert!(rows(&page, "Cycles by loop")[0].starts_with("k.cdsl:16|unrolled|"));

    let (_, page, _) = report(&folder, "k.cdsl --entry lookup x=5");
    assert!(
        rows(&page, "Configuration pages")[0].starts_with("sbox_8x8sbox_8x8 [\n    0x07, 0x08, 0x0f, 0x22,")
    );
}

#[test]
fn advice_has_the_figures_of_a_run_with_its_change() {
    let (folder, line) =
        (folder(), "std::aes --entry encrypt128 key=random:16 block=random:16 --set files.drf.registers=4");
    let (summary, page, _) = report(&folder, line);
    assert!(page.contains(&format!("The code has {} spills", summary["spills"])));
    let advice = summary["advice"].as_array().unwrap();
    assert!(advice.len() >= 2);
    for change in advice {
        let settings =
            change["set"].as_array().unwrap().iter().map(|it| format!(" --set {}", it.as_str().unwrap()));
        let settings = String::from_iter(settings);
        assert_eq!(change["cycles"], folder.json(&format!("run {line}{settings}"))["cycles"]);
        assert_eq!(
            change["area"],
            folder.json(&format!("rtl -o core --set files.drf.registers=4{settings}"))["area"]
        );
        assert!(change["cycles"].as_u64() < summary["cycles"].as_u64());
    }
}

#[test]
fn a_report_says_what_protection_costs() {
    let folder = folder();
    for line in ["k.cdsl --entry sums xs=random:32 ys=random:32", "mix.cdsl key=1 data=random:9"] {
        let (summary, page, _) = report(&folder, &format!("{line} --protect all"));
        let cycles = |row: &String| row.split('|').nth(1).unwrap().parse::<u64>().unwrap();
        let parts = Vec::from_iter(rows(&page, "What protection costs").iter().map(cycles));
        assert_eq!(json!(parts[0]), folder.json(&format!("run {line}"))["cycles"]);
        assert_eq!(json!(parts.iter().sum::<u64>()), summary["cycles"]);
        assert!(parts[1] > 0 && parts[2] > 0 && page.contains("protected by 2 copies"), "{parts:?}");
    }
}

#[test]
fn a_loop_costs_no_more_than_the_one_around_it() {
    let (summary, page, _) = report(&folder(), "std::fft --entry fft64 x=random:64");
    let cycles = |row: &String| row.rsplit('|').nth(2).and_then(|cell| cell.parse::<f64>().ok());
    let loops = Vec::from_iter(rows(&page, "Cycles by loop").iter().filter_map(cycles));
    assert!(
        loops.len() > 2
            && loops.iter().all(|&own| own <= loops[0])
            && Some(loops[0]) <= summary["cycles"].as_f64()
    );
    assert!(!page.contains("_spread"));
}

#[test]
fn text_stays_text_in_every_output() {
    let markup = "</script><!--<b>&\"";
    let folder =
        Folder::with(&[("=a\"&.cdsl", &format!("pub fn 混合(x: u32) -> u32 {{ x + 1 }} // {markup}"))]);
    let (_, page, _) = report(&folder, &format!("=a\"&.cdsl x=1 --set name={markup}"));
    assert_eq!((page.matches("</script>").count(), page.matches("<!--").count()), (2, 0));
    assert!(page.contains("// &lt;/script&gt;&lt;!--&lt;b&gt;&amp;&quot;") && page.contains("<h1>混合</h1>"));
    assert!(rows(&page, "Critical paths of the hottest blocks")[0].starts_with("混合 0–2|"));
    assert!(page.contains("data-name=\"=a&quot;&amp;.cdsl:1\""));

    folder.json("explore =a\"&.cdsl x=1 --vary name==1+1,@<b>& --csv all.csv --chart all.svg");
    assert!(
        folder.read("all.csv").contains("\n1,'=1+1,混合,") && folder.read("all.csv").contains("\n2,'@<b>&,")
    );
    assert!(folder.read("all.svg").contains(">@&lt;b&gt;&amp;<"));

    let graph = folder.run(&format!("build =a\"&.cdsl --emit dfg --set name={markup}")).output;
    assert!(graph.starts_with("digraph") && !graph.contains(['&', '<']), "{graph}");
}

#[test]
fn an_exploration_marks_what_nothing_beats() {
    let line = "explore k.cdsl --entry chain x=3 count=10 --vary units.mul.latency=1,4,0 --vary files.krf.registers=8,64";
    let folder = folder();
    let variants = folder.json(line)["variants"].take();
    let column =
        |key: &str| Value::from_iter(variants.as_array().unwrap().iter().map(|row| row[key].clone()));
    // A slower multiplier needs registers for its results, and key registers do nothing for this kernel.
    assert_eq!(column("pareto"), json!([true, false, false, false, false, false]));
    assert_eq!(column("beaten_by"), json!([null, 1, 1, 1, null, null]));
    let areas = column("area");
    assert!(
        areas[0].as_u64() < areas[2].as_u64() && areas[2].as_u64() < areas[1].as_u64() && areas[4].is_null(),
        "{areas}"
    );
    assert_eq!(areas[0], folder.json("rtl --set files.krf.registers=8 -o core")["area"]);
    assert_eq!(variants[2]["set"], json!({ "units.mul.latency": 4, "files.krf.registers": 8 }));
    let run = folder
        .json("run k.cdsl --entry chain x=3 count=10 --set units.mul.latency=4 --set files.krf.registers=8");
    assert_eq!(variants[2]["cycles"], run["cycles"]);
    assert_eq!(variants[4]["error"], "`latency` must be from 1 to 128, not 0");
    assert_eq!(folder.json(&format!("{line} --threads 1"))["variants"], variants);
}

#[test]
fn the_front_trades_cycles_against_area() {
    let folder = folder();
    let line = "explore k.cdsl --entry sums xs=random:32 ys=random:32 --vary clusters=1,2,4 --vary units.sbox.pages=1,4 --chart c.svg";
    let variants = folder.json(line)["variants"].take();
    let marks = Value::from_iter(variants.as_array().unwrap().iter().map(|row| row["pareto"].clone()));
    assert_eq!(marks, json!([true, false, true, false, true, false]));
    let chart = folder.read("c.svg");
    assert_eq!((chart.matches("<circle").count(), chart.matches("<circle class=\"pareto").count()), (6, 3));
    assert!(!chart.contains("light-dark") && !chart.contains("var("));
}

#[test]
fn explorations_and_their_mistakes() {
    let folder = folder();
    insta::assert_snapshot!(folder.transcript(&[
        "explore k.cdsl --entry lookup x=1 --vary units.sbox.clusters=[\"A\",\"B\"],[\"A\"],[]",
        "explore k.cdsl mix.cdsl --entry half,calls x=1 half.x=0.5 y=2 key=1 data=00 --vary target=ecc4,dsp4",
        "explore k.cdsl --entry calls x=1 y=2 --vary clusters=1,9 --csv -",
        "explore k.cdsl --entry calls x=1 y=2 --vary cluster=1,2",
        "explore k.cdsl --entry calls x=1 y=2 --vary clusters=1 --vary clusters=2",
        "explore k.cdsl --entry calls,chain x=1 y=2 count=1 z=3 --vary clusters=1",
        "explore k.cdsl --entry chain x=1 count=99 --vary clusters=1,2 --max-cycles 9",
        "explore mix.cdsl key=1 data= --vary clusters=1 --csv mix.cdsl",
        "explore mix.cdsl key=1 data= --vary clusters=1 --chart chart.png",
        "report mix.cdsl key=1 data= -o mix.cdsl",
        "report mix.cdsl key=1 data= -o page.html --target interp",
    ]));
    assert_eq!(folder.read("mix.cdsl"), MIX);
}
