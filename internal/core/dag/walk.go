package dag

// walk returns a tip by the weighted rule. Weight falls with each step, and a
// node that a walk can reach has fewer children than its weight, so saturation bounds
// both the steps and the choices at each.
func (s *Selector[T]) walk(in scope) *Node[T] {
	n := s.enter(in)
	for next := n; next != nil; next = s.step(n, in) {
		n = next
	}
	return s.views[in].follow(n)
}

// enter takes the first step, out of the past that has its full weight.
func (s *Selector[T]) enter(in scope) *Node[T] {
	f := s.graph.frontier[in]
	heaviest := len(f) - 1
	for len(f[heaviest][0])+len(f[heaviest][1]) == 0 {
		heaviest--
	}
	s.odds.begin()
	for below := range heaviest {
		for favour, bucket := range f[heaviest-below] {
			s.odds.add(len(bucket), below, favour == 1 && in == everything)
		}
	}
	i := s.odds.draw(s.random)
	bucket := f[heaviest-i/2][i%2]
	return bucket[s.random.IntN(len(bucket))]
}

// step returns one of a node's children, or nil at a tip.
func (s *Selector[T]) step(n *Node[T], in scope) *Node[T] {
	heaviest := 0
	for _, child := range n.children {
		if in < child.scopes() {
			heaviest = max(heaviest, child.weight)
		}
	}
	if heaviest == 0 {
		return nil
	}
	if len(n.children) == 1 {
		return n.children[0]
	}
	s.odds.begin()
	for _, child := range n.children {
		if in < child.scopes() {
			s.odds.add(1, heaviest-child.weight, child.favoured && in == everything)
		} else {
			s.odds.add(0, 0, false)
		}
	}
	return n.children[s.odds.draw(s.random)]
}
