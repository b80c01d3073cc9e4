package main

func (d *doctor) searchChecks() []check { return nil }
