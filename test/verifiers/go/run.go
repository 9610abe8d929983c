package main

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"os"
	"postern"
	"strconv"
	"strings"
	"time"
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fields := strings.Split(lines.Text(), "\t")
		seconds, _ := strconv.ParseInt(fields[1], 10, 64)
		now, secret, signature := time.Unix(seconds, 0), fields[2], fields[4]
		body, _ := base64.StdEncoding.DecodeString(fields[3])
		switch fields[0] {
		case "mailland":
			fmt.Println(postern.VerifyMailland(secret, body, signature, now))
		case "sendhq":
			fmt.Println(postern.VerifySendhq(secret, body, signature))
		default:
			fmt.Println(postern.VerifyStandard(secret, body, fields[5], fields[6], signature, now))
		}
	}
}
