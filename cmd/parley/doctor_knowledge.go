package main

func (d *doctor) knowledgeChecks() []check { return nil }
