# A client that uses ClusterProfile's own library, for the end-to-end tests.
e2e: $(TOOLS)/clusterprofile/clusterprofile

$(TOOLS)/clusterprofile/clusterprofile: $(wildcard testdata/clusterprofile/*)
	go build -C testdata/clusterprofile -o '$@' .
