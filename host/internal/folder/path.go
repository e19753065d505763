package folder

// Path returns the absolute path that the folder was given, or "" if it is not on disk.
func (f *Folder) Path() string { return f.path }
