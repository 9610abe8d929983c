use data_encoding::BASE64;

mod verify;

fn main() {
    for line in std::io::stdin().lines().map(Result::unwrap) {
        let [profile, now, secret, body, signature, id, time]: [&str; 7] =
            line.split('\t').collect::<Vec<_>>().try_into().unwrap();
        let (now, body) = (now.parse().unwrap(), BASE64.decode(body.as_bytes()).unwrap());
        let valid = match profile {
            "mailland" => verify::mailland(secret, &body, signature, now),
            "sendhq" => verify::sendhq(secret, &body, signature),
            _ => verify::standard(secret, &body, id, time, signature, now),
        };
        println!("{valid}");
    }
}
