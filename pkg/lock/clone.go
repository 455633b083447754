package lock

// Clone gives a copy that can change without touching the lock.
func (l *Lock) Clone() (*Lock, error) {
	data, err := l.Bytes()
	if err != nil {
		return nil, err
	}
	clone, err := Parse(data)
	if err == nil {
		clone.Fresh, clone.Merged, clone.Upgraded = l.Fresh, l.Merged, l.Upgraded
	}
	return clone, err
}
