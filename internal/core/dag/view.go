package dag

import "slices"

// view is a scope's tips as they will be once the group so far is in the graph:
// the graph's that are left, oldest first, and then the group's own.
type view[T any] struct {
	tips  tipSet[T]
	late  int   // how many of tips are overdue
	taken []int // the indexes of those that the group approves, in order
	own   []*Node[T]
	// heir leads from a tip that the group approves towards the tip that replaces it.
	heir map[*Node[T]]*Node[T]
}

func (v *view[T]) reset(tips tipSet[T], overdue int) {
	*v = view[T]{tips: tips, late: overdue, taken: v.taken[:0], own: v.own[:0]}
}

func (v *view[T]) len() int { return len(v.tips) - len(v.taken) + len(v.own) }

// overdue counts the overdue tips. They are the first.
func (v *view[T]) overdue() int {
	rescued, _ := slices.BinarySearch(v.taken, v.late)
	return v.late - rescued
}

func (v *view[T]) at(i int) *Node[T] {
	if left := len(v.tips) - len(v.taken); i >= left {
		return v.own[i-left]
	}
	for _, taken := range v.taken {
		if taken > i {
			break
		}
		i++
	}
	return v.tips[i]
}

func (v *view[T]) add(n *Node[T], in scope, parents []*Node[T]) {
	if v.heir == nil {
		v.heir = map[*Node[T]]*Node[T]{}
	}
	for _, parent := range parents {
		if v.heir[parent] != nil {
			continue
		}
		if i := slices.Index(v.own, parent); i >= 0 {
			v.own, v.heir[parent] = slices.Delete(v.own, i, i+1), n
		} else if parent.tip[in] {
			index := v.tips.index(parent)
			at, _ := slices.BinarySearch(v.taken, index)
			v.taken, v.heir[parent] = slices.Insert(v.taken, at, index), n
		}
	}
	v.own = append(v.own, n)
}

// follow takes a walk on from a tip of the graph, through the group. It has no
// choice to make there: the group approves each tip once.
func (v *view[T]) follow(n *Node[T]) *Node[T] {
	heir := v.heir[n]
	if heir == nil {
		return n
	}
	tip := v.follow(heir)
	v.heir[n] = tip
	return tip
}
