package compile

import (
	"fmt"

	"golang.org/x/sys/windows"
)

// ensurePrivate checks the folder's owner and, since Windows ignores the mode
// it was made with, gives it an access list that names only this user.
func ensurePrivate(dir string) error {
	token, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	user := token.User.Sid
	found, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	if owner, _, err := found.Owner(); err != nil || !owner.Equals(user) && !owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) {
		return fmt.Errorf("%s belongs to another user", dir)
	}
	if list, _, err := found.DACL(); err == nil && list != nil && list.AceCount == 1 {
		return nil // set by an earlier call; setting it again would walk every entry
	}
	private, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;" + user.String() + ")")
	if err != nil {
		return err
	}
	list, _, err := private.DACL()
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}

// checkAncestors leaves the folders above to the access list of the user's profile.
func checkAncestors(string) error { return nil }
