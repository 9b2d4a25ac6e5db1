module peer/lease

go 1.26
