//! The HTML report of real runs, in Chromium.

use std::net::Ipv4Addr;
use std::process::Command;

use fantoccini::error::CmdError;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tokio::net::TcpSocket;

use crate::bench::{Bench, Server};

const HOSTILE: &str = "<img src=x onerror=alert(1)><b id=injected>";

async fn open_browser(bench: &Bench) -> (Server, Client) {
    let mut driver = Command::new(which::which("chromedriver").expect("this test needs Chromium and chromedriver"));
    // Left to itself it picks a port that is free on IPv6, and exits if a lab has that number on IPv4.
    let reservation = TcpSocket::new_v4().unwrap();
    reservation.set_reuseaddr(true).unwrap();
    reservation.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    driver.arg(format!("--port={}", reservation.local_addr().unwrap().port()));
    driver.env("HOME", bench.path()).env("TMPDIR", bench.path());
    let (driver, port) = Server::start(driver, &bench.path().join("driver.log"), "started successfully on port ");
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --window-size=1400,900";
    let flags = quiet.split_whitespace().chain(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let capabilities =
        [("goog:chromeOptions".into(), json!({"args": flags.collect::<Vec<_>>()}))].into_iter().collect();
    let mut builder = ClientBuilder::new(HttpConnector::new());
    (driver, builder.capabilities(capabilities).connect(&format!("http://127.0.0.1:{port}")).await.unwrap())
}

/// The first line of each match that can be seen.
async fn visible(browser: &Client, selector: &str) -> Result<Vec<String>, CmdError> {
    let mut texts = Vec::new();
    for element in browser.find_all(Locator::Css(selector)).await? {
        texts.extend(element.text().await?.lines().next().map(String::from));
    }
    Ok(texts)
}

/// What a reader sees on the way from the grid to the refused delete.
async fn tour(browser: &Client, url: &str) -> Result<Value, CmdError> {
    let click = async |selector| browser.find(Locator::Css(selector)).await?.click().await;
    browser.goto(url).await?;
    let mut seen = json!({
        "rows": visible(browser, "tbody th").await?,
        "titles": visible(browser, "tbody th small").await?,
        "injected": browser.find_all(Locator::Css("img, script, #injected")).await?.len(),
        "fetched": browser.execute("return performance.getEntriesByType('resource').length", vec![]).await?,
        "runsAtFirst": visible(browser, "section h2").await?,
    });
    click("#varies").await?;
    seen["varying"] = json!(visible(browser, "tbody th").await?);
    click(".varies a.known").await?;
    seen["harmful"] = json!(visible(browser, "svg .harm text").await?);
    seen["notes"] = json!(visible(browser, "svg .note text").await?);
    click(":target .back").await?;
    click("#theme-1").await?;
    seen["varyingElsewhere"] = json!(visible(browser, "tbody th").await?);
    Ok(seen)
}

#[tokio::test]
async fn the_report_leads_from_the_grid_to_the_harmful_request() {
    let bench = Bench::new();
    let scenario = json!({"format": 1, "title": HOSTILE, "steps": [{"run": {"id": "x", "command": ["echo", HOSTILE], "exit": 1}}]});
    std::fs::write(bench.path().join("z.yaml"), scenario.to_string()).unwrap();
    bench.run(&["prune/refused-delete", "z.yaml"]);
    let on_the_old_release = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/format-1/results");
    assert_eq!(bench.json(&["report", "results", on_the_old_release, "--html=report.html"]).exit, 1);

    let (_driver, browser) = open_browser(&bench).await;
    let seen = tour(&browser, &format!("file://{}/report.html", bench.path().display())).await;
    browser.close().await.unwrap();
    let seen = seen.unwrap();

    assert_eq!(seen["rows"].as_array().unwrap()[4..], ["prune/refused-delete", "z"]);
    assert_eq!(json!([seen["titles"][5], seen["injected"], seen["fetched"]]), json!([HOSTILE, 0, 0]));
    assert_eq!(json!([seen["runsAtFirst"], seen["varyingElsewhere"]]), json!([[], []]));
    assert_eq!(seen["varying"], json!(["prune/refused-delete"]));
    assert_eq!(seen["harmful"], json!(vec!["DELETE refused, 422"; 3]));
    assert_eq!(seen["notes"], json!(vec!["live, in no inventory"; 3]));
}
