//! The arena that holds expressions, sharing equal subexpressions and simplifying as it grows.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use crate::Expr;
use crate::average::Averages;
use crate::node::{Binary, Id, Node, Unary};

/// The arena in which expressions are built.
///
/// Equal subexpressions are stored once, so a value and its derivatives share their work.
#[derive(Debug)]
pub struct Graph {
    store: RefCell<Store>,
    pub(crate) averages: RefCell<Averages>,
    /// Spares the many graphs without them a search on each differentiation.
    has_intermediates: Cell<bool>,
}

#[derive(Debug)]
struct Store {
    nodes: Vec<Node>,
    ids: FxHashMap<Node, Id>,
    /// Keyed by the expression and the input it was differentiated by.
    derivatives: FxHashMap<(Id, Id), Id>,
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

impl Graph {
    /// An empty graph.
    pub fn new() -> Self {
        const TYPICAL_NODES: usize = 200;
        let store = Store {
            nodes: Vec::with_capacity(TYPICAL_NODES),
            ids: FxHashMap::with_capacity_and_hasher(TYPICAL_NODES, Default::default()),
            derivatives: FxHashMap::default(),
        };
        Self {
            store: RefCell::new(store),
            averages: RefCell::default(),
            has_intermediates: Cell::new(false),
        }
    }

    /// The input that evaluation supplies at position `index`.
    pub fn input(&self, index: usize) -> Expr<'_> {
        self.insert(Node::Input(index))
    }

    /// A fixed number.
    pub fn constant(&self, value: f64) -> Expr<'_> {
        // Adding zero turns -0 into +0, so that there is one zero to recognise.
        self.insert(Node::Constant((value + 0.0).to_bits()))
    }

    /// The sum of any number of expressions.
    pub fn sum<'g>(&'g self, terms: impl IntoIterator<Item = Expr<'g>>) -> Expr<'g> {
        terms
            .into_iter()
            .fold(self.constant(0.0), |sum, term| sum + term)
    }

    pub(crate) fn len(&self) -> usize {
        self.store.borrow().nodes.len()
    }

    pub(crate) fn node(&self, id: Id) -> Node {
        self.store.borrow().nodes[id.index()]
    }

    pub(crate) fn expr(&self, id: Id) -> Expr<'_> {
        Expr { graph: self, id }
    }

    pub(crate) fn has_intermediates(&self) -> bool {
        self.has_intermediates.get()
    }

    pub(crate) fn note_intermediate(&self) {
        self.has_intermediates.set(true);
    }

    pub(crate) fn known_derivative(&self, of: Id, by: Id) -> Option<Id> {
        self.store.borrow().derivatives.get(&(of, by)).copied()
    }

    pub(crate) fn remember_derivative(&self, of: Id, by: Id, derivative: Id) {
        self.store
            .borrow_mut()
            .derivatives
            .insert((of, by), derivative);
    }

    /// Every node that `roots` depend on, each after its operands.
    pub(crate) fn operands_first(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut seen = vec![false; self.len()];
        let mut order = Vec::new();
        self.walk(
            roots,
            |id| std::mem::replace(&mut seen[id.index()], true),
            |id| order.push(id),
        );
        order
    }

    /// Visits operands before their users, passing over nodes that are `done`. It keeps its own
    /// stack, because a long sum is a very deep tree.
    pub(crate) fn walk(
        &self,
        roots: impl IntoIterator<Item = Id>,
        mut done: impl FnMut(Id) -> bool,
        mut visit: impl FnMut(Id),
    ) {
        let mut stack = Vec::with_capacity(32);
        for root in roots {
            stack.push((root, false));
            while let Some((id, expanded)) = stack.pop() {
                if expanded {
                    visit(id);
                } else if !done(id) {
                    stack.push((id, true));
                    stack.extend(
                        self.node(id)
                            .operands()
                            .rev()
                            .map(|operand| (operand, false)),
                    );
                }
            }
        }
    }

    pub(crate) fn insert(&self, node: Node) -> Expr<'_> {
        let Store { nodes, ids, .. } = &mut *self.store.borrow_mut();
        let id = *ids.entry(node).or_insert_with(|| {
            nodes.push(node);
            Id::new(nodes.len() - 1)
        });
        self.expr(id)
    }

    pub(crate) fn unary<'g>(&'g self, op: Unary, x: Expr<'g>) -> Expr<'g> {
        match (op, x.as_constant(), x.negated()) {
            (Unary::Negate, Some(value), _) => self.constant(-value),
            (Unary::Negate, _, Some(inner)) => inner,
            (Unary::Abs | Unary::Dnorm, _, Some(inner)) => self.unary(op, inner),
            (Unary::Exp, Some(0.0), _) => self.constant(1.0),
            (Unary::Ln, Some(1.0), _) => self.constant(0.0),
            _ => self.insert(Node::Unary(op, x.id)),
        }
    }

    pub(crate) fn binary<'g>(&'g self, op: Binary, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
        use Binary::{Add, Divide, Equal, Multiply, Power, Subtract};
        assert!(
            std::ptr::eq(a.graph, b.graph),
            "expressions from two graphs cannot be combined"
        );
        match (op, a.as_constant(), b.as_constant()) {
            (_, Some(a), Some(b)) => return self.constant(op.apply(a, b)),
            (Add | Subtract, _, Some(0.0)) | (Multiply | Divide | Power, _, Some(1.0)) => return a,
            (Add, Some(0.0), _) | (Multiply, Some(1.0), _) => return b,
            (Subtract, Some(0.0), _) | (Multiply, Some(-1.0), _) => return -b,
            (Multiply | Divide, _, Some(-1.0)) => return -a,
            (Multiply | Divide, Some(0.0), _) | (Multiply, _, Some(0.0)) => {
                return self.constant(0.0);
            }
            (Power, _, Some(0.0)) => return self.constant(1.0),
            (Power, _, Some(0.5)) => return a.sqrt(),
            (Power, _, Some(-1.0)) => return 1.0 / a,
            (Power, _, Some(2.0)) => return a * a,
            (Power, _, Some(3.0)) => return a * a * a,
            _ => {}
        }
        // Signs move outwards, where they cancel or merge into a subtraction.
        match (op, a.negated(), b.negated()) {
            (Multiply | Divide, Some(a), _) => -self.binary(op, a, b),
            (Multiply | Divide, _, Some(b)) => -self.binary(op, a, b),
            (Add, _, Some(b)) => a - b,
            (Subtract, _, Some(b)) => a + b,
            (Add, Some(a), _) => b - a,
            (Subtract, Some(a), _) => -(a + b),
            (Add | Multiply | Equal, ..) if b.id < a.id => {
                self.insert(Node::Binary(op, b.id, a.id))
            }
            _ => self.insert(Node::Binary(op, a.id, b.id)),
        }
    }

    pub(crate) fn select<'g>(
        &'g self,
        condition: Expr<'g>,
        yes: Expr<'g>,
        no: Expr<'g>,
    ) -> Expr<'g> {
        match condition.as_constant() {
            Some(0.0) => no,
            Some(_) => yes,
            None if yes.id == no.id => yes,
            None => self.insert(Node::Select(condition.id, yes.id, no.id)),
        }
    }

    /// `node` with each operand replaced, simplified afresh.
    pub(crate) fn rebuild<'g>(&'g self, node: Node, operand: impl Fn(Id) -> Expr<'g>) -> Expr<'g> {
        match node {
            Node::Constant(_) | Node::Input(_) | Node::Coordinate(_) => self.insert(node),
            Node::Unary(op, x) => self.unary(op, operand(x)),
            Node::Binary(op, a, b) => self.binary(op, operand(a), operand(b)),
            Node::Select(condition, yes, no) => {
                self.select(operand(condition), operand(yes), operand(no))
            }
            Node::LogPbinorm(h, k, atanh) => {
                let [h, k, atanh] = [h, k, atanh].map(|id| operand(id).id);
                self.insert(Node::LogPbinorm(h, k, atanh))
            }
        }
    }

    /// Rebuilds `roots` from the leaves up, passing each rebuilt node through `rule`.
    pub(crate) fn rewrite<'g>(
        &'g self,
        roots: &[Expr<'g>],
        rule: impl Fn(Expr<'g>) -> Expr<'g>,
    ) -> Vec<Expr<'g>> {
        let mut replacement: Vec<Id> = (0..self.len()).map(Id::new).collect();
        for id in self.operands_first(roots.iter().map(|root| root.id)) {
            let node = self.node(id);
            let rebuilt = if node
                .operands()
                .all(|operand| replacement[operand.index()] == operand)
            {
                self.expr(id)
            } else {
                self.rebuild(node, |operand| self.expr(replacement[operand.index()]))
            };
            replacement[id.index()] = rule(rebuilt).id;
        }
        roots
            .iter()
            .map(|root| self.expr(replacement[root.id.index()]))
            .collect()
    }
}
