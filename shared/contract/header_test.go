package contract

import "testing"

func TestSettable(t *testing.T) {
	for name, want := range map[string]bool{
		"X-Request-Id": true, "Range": true, "content-md5": true, "X-Amz-Target": true,
		"Authorization": false, "HOST": false, "Cookie": false, "X-Codemode-Workspace": false, "x_codemode_subject": false,
		"X-HTTP-Method-Override": false, "_method": false, "Transfer-Encoding": false, "X-Forwarded-For": false,
		"": false, "Host ": false, "A:b": false, "A\r\nB": false, "Hoſt": false, "Coo\u212Aie": false,
	} {
		if got := IsSettable(name); got != want {
			t.Errorf("Settable(%q) = %v", name, got)
		}
	}
}
