package dag

// frontier holds the nodes to which a walk can take its first step: the
// lighter children of all that has its full weight, and the registrations that
// their readings have brought to it while they were tips. The heavy past is
// thus one starting point, and none of it has to be kept.
//
// Nodes are in buckets by weight and favour, which is all that their odds depend
// on, so the first step costs the same however wide the frontier is.
type frontier[T any] [][2][]*Node[T]

func (f frontier[T]) bucket(n *Node[T]) *[]*Node[T] {
	if n.favoured {
		return &f[n.weight][1]
	}
	return &f[n.weight][0]
}

// file puts a node on the frontiers where it belongs. Whatever changes its
// weight, favour, exposure or being a tip goes between unfile and file.
func (g *Graph[T]) file(n *Node[T]) {
	full := g.full(n)
	for in := range n.scopes() {
		if full && n.tip[in] || !full && n.exposed {
			bucket := g.frontier[in].bucket(n)
			*bucket = append(*bucket, n)
			n.slot[in] = int32(len(*bucket))
		}
	}
}

func (g *Graph[T]) unfile(n *Node[T]) {
	for in := range n.scopes() {
		slot := n.slot[in]
		if slot == 0 {
			continue
		}
		bucket := g.frontier[in].bucket(n)
		nodes, end := *bucket, len(*bucket)-1
		nodes[slot-1], nodes[end].slot[in] = nodes[end], slot
		nodes[end], n.slot[in] = nil, 0
		*bucket = nodes[:end]
	}
}

// Favour says whether a registration awaits confirmation, and so has a Rule's Bias.
func (g *Graph[T]) Favour(n *Node[T], favoured bool) {
	g.unfile(n)
	n.favoured = favoured
	g.file(n)
}
