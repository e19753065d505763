package folder

import "testing"

func TestFilesInMemoryAreNotCopied(t *testing.T) {
	files := map[string][]byte{"a.md": []byte("text\n"), "b.png": []byte("image")}
	listing, err := Files(files, "").Scan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range files {
		if file, err := listing.Read(name, 100); err != nil || &file.Data[0] != &data[0] {
			t.Errorf("%s was copied, or not read: %v", name, err)
		}
	}
}
