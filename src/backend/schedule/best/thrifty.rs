//! An order that follows the critical path while registers are left, and frees some when they are not, after Goodman and Hsu.

use std::collections::BTreeSet;

use petgraph::graph::NodeIndex;
use smallvec::SmallVec;

use crate::backend::code::Temp;
use crate::backend::dfg::Dfg;

pub fn order(dfg: &Dfg, registers: usize) -> Vec<NodeIndex> {
    let words = |temp: Temp| 1 + isize::from(dfg.value(temp).is_pair);
    let mut positions = vec![0; dfg.order.len()];
    let mut readers = vec![SmallVec::<[NodeIndex; 2]>::new(); dfg.values.len()];
    for (position, &node) in dfg.order.iter().enumerate() {
        positions[node.index()] = position;
        dfg.graph[node].temps().for_each(|temp| readers[temp.index()].push(node));
    }
    // The registers that a node takes, less those that it frees.
    let growth = |node: NodeIndex, readers: &[SmallVec<[NodeIndex; 2]>]| {
        let mut read: SmallVec<[Temp; 4]> = dfg.graph[node].temps().collect();
        read.dedup();
        read.retain(|temp| {
            !dfg.value(*temp).stays && readers[temp.index()].iter().all(|&reader| reader == node)
        });
        let kept = dfg.graph[node].results.iter().copied().filter(|&temp| dfg.value(temp).uses > 0);
        kept.map(words).sum::<isize>() - read.into_iter().map(words).sum::<isize>()
    };
    let inputs = (0..dfg.values.len()).map(Temp::from).filter(|&temp| dfg.value(temp).maker.is_none());
    let mut live: isize = inputs.map(words).sum();
    let mut waiting = Vec::from_iter(dfg.graph.node_indices().map(|node| dfg.predecessors(node).count()));
    let mut changed = Vec::from_iter(dfg.graph.node_indices());
    // The ready nodes by urgency, and those of them that take no more than they free.
    let (mut ready, mut freeing) = (BTreeSet::new(), BTreeSet::new());
    let key = |node: NodeIndex| (dfg.alap[node.index()], positions[node.index()], node);
    let (mut ranks, mut oldest) = (vec![usize::MAX; dfg.order.len()], 0);
    for rank in 0..dfg.order.len() {
        for node in
            changed.drain(..).filter(|node| waiting[node.index()] == 0 && ranks[node.index()] == usize::MAX)
        {
            ready.insert(key(node));
            freeing.extend((growth(node, &readers) <= 0).then(|| key(node)));
        }
        while ranks[dfg.order[oldest].index()] != usize::MAX {
            oldest += 1;
        }
        let choice = if live < registers as isize { &ready } else { &freeing };
        let node = choice.first().map_or(dfg.order[oldest], |first| first.2);
        (ranks[node.index()], live) = (rank, live + growth(node, &readers));
        _ = (ready.remove(&key(node)), freeing.remove(&key(node)));
        for temp in dfg.graph[node].temps() {
            readers[temp.index()].retain(|reader| *reader != node);
            changed.extend(readers[temp.index()].iter().take(2));
        }
        for (after, _) in dfg.successors(node) {
            waiting[after.index()] -= 1;
            changed.push(after);
        }
    }
    dfg.sorted_by(|node| ranks[node.index()])
}
