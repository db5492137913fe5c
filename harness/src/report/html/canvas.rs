//! Lanes with bars and marks, laid out from left to right in the order that they are added.
//!
//! The axis is order, not time: Flux does in ten milliseconds what matters, and then waits for seconds.

use serde::Serialize;

/// In pixels. Labels are set in a monospace font, so their width is known.
const CHARACTER: usize = 7;
const ADVANCE: usize = 13;
const MAX_LABEL: usize = 56;

#[derive(Default, Serialize)]
pub struct Canvas {
    pub lanes: Vec<Lane>,
    pub steps: Vec<Mark>,
    pub width: usize,
    #[serde(skip)]
    now: usize,
}

#[derive(Default, Serialize)]
pub struct Lane {
    pub name: String,
    pub bars: Vec<Bar>,
    pub marks: Vec<Mark>,
    /// Where its last label ends.
    #[serde(skip)]
    free: usize,
}

#[derive(Serialize)]
pub struct Bar {
    pub x: usize,
    /// `None` if it lasts to the end.
    pub end: Option<usize>,
    pub class: &'static str,
}

#[derive(Default, Serialize)]
pub struct Mark {
    pub x: usize,
    pub class: &'static str,
    pub label: String,
    pub tooltip: String,
}

impl Canvas {
    pub fn lane(&mut self, name: &str) -> usize {
        self.lanes.iter().position(|lane| lane.name == name).unwrap_or_else(|| {
            self.lanes.push(Lane { name: name.into(), ..Lane::default() });
            self.lanes.len() - 1
        })
    }

    /// A line across all lanes, clear of the label of the one before.
    pub fn step(&mut self, label: String, tooltip: String) {
        let free = self.steps.last().map_or(0, |last| last.x + extent(&last.label));
        self.now = (self.now + ADVANCE).max(free);
        self.width = self.width.max(self.now + extent(&label));
        self.steps.push(Mark { x: self.now, class: "step", label, tooltip });
    }

    pub fn mark(&mut self, lane: usize, class: &'static str, label: &str, tooltip: String) {
        let label = console::truncate_str(label, MAX_LABEL, "…").into_owned();
        let lane = &mut self.lanes[lane];
        self.now = (self.now + ADVANCE).max(lane.free);
        lane.free = self.now + extent(&label);
        self.width = self.width.max(lane.free);
        lane.marks.push(Mark { x: self.now, class, label, tooltip });
    }

    /// Ends the lane's bar here and starts one of this class, unless it is the same. Returns whether it was not.
    pub fn bar(&mut self, lane: usize, class: Option<&'static str>) -> bool {
        let bars = &mut self.lanes[lane].bars;
        let open = bars.last_mut().filter(|bar| bar.end.is_none());
        if open.as_ref().map(|bar| bar.class) == class {
            return false;
        }
        if let Some(bar) = open {
            bar.end = Some(self.now);
        }
        bars.extend(class.map(|class| Bar { x: self.now, end: None, class }));
        true
    }
}

fn extent(label: &str) -> usize {
    console::measure_text_width(label) * CHARACTER + ADVANCE + if label.is_empty() { 0 } else { 8 }
}
