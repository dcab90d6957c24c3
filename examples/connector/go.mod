module example.com/logbook

go 1.26.0
