package mdp

// ValidateStart tells whether start is a distribution over the model's states.
func (m *Model) ValidateStart(start []Start) error {
	d := m.Data()
	d.Start = start
	return d.checkStart()
}
