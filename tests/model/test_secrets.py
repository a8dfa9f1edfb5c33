from pathlib import Path

import pytest
from hypothesis import given, strategies as st

import forkmux
from forkmux.model.secrets import MASK, mask, mask_turns
from forkmux.model.turns import Action, ActionKind, Todo, Turn

# Made up, and joined at run time so that no scanner takes this file for a leak.
RANDOM = "q7Zr2Lm9Xc4Vb8Nt1Kd6Hs3Jw5Fy0Gp7Ae2Ru9Ti4Oo8Pl1Mn6Bv3Cx5Zz0Qw7Er2Ty"
ISSUED = [
    "sk-ant-api03-" + RANDOM,
    "sk-proj-" + RANDOM[:30] + "_-" + RANDOM[:9],
    "sk_live_" + RANDOM[:24],
    "rk_test_" + RANDOM[:24],
    "ghp_" + RANDOM[:36],
    "github_pat_" + RANDOM[:22] + "_" + RANDOM[:59],
    "glpat-" + RANDOM[:20],
    "xoxb-" + "1234567890-" + RANDOM[:24],
    "AKIA" + RANDOM[:16].upper(),
    "AIza" + RANDOM[:35],
    "hf_" + RANDOM[:34],
    "npm_" + RANDOM[:36],
    "SG." + RANDOM[:22] + "." + RANDOM[:43],
    "eyJ" + RANDOM[:17] + ".eyJ" + RANDOM[:40] + "." + RANDOM[:43],
]
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize("key", ISSUED, ids=lambda key: key[:8])
def test_a_key_is_known_by_its_shape_wherever_it_stands(key):
    for around in ("{}", "Use {}.", "x=`{}`", '{{"a": "b\\n{}"}}', "密钥是{}，好"):
        assert mask(around.format(key)) == (around.format(MASK), 1)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("export DB_PASSWORD={}", "swordfish"),
        ("API_KEY={} ./run", "abcdefghijkl"),
        ("AWS_SECRET_ACCESS_KEY = {}", RANDOM[:20] + "/+" + RANDOM[:18]),
        ("password: {}\nuser: me", "hunter2"),
        ('password = "{}"', "correct horse battery"),
        ('password = "{}"', "$2b$12$" + RANDOM[:22]),
        ("My password is {}.", "tr0ub4dor"),
        ('{{"client_secret": "{}"}}', RANDOM[:12]),
        ('{{\\"accessToken\\":\\"{}\\"}}', RANDOM[:12]),
        ("os.environ['SERVICE_TOKEN'] = '{}'", RANDOM[:12]),
        ("const key = '{}';", RANDOM[:32]),
        ("login --password={} -v", "swordfish"),
        ("login --token {} -v", RANDOM[:12]),
        ("GET /v1?api_key={}&page=2", RANDOM[:12]),
        ("curl -H 'x-api-key: {}' host", RANDOM[:12]),
        ("curl -H 'Authorization: Bearer {}' host", RANDOM[:12]),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("curl -s -u me:{} host", "swordfish"),
        ("curl -s \\\n  -u me:{} \\\n  host", "swordfish"),
        ("SECRET_KEY={}", "abcdefghijkl"),
        ("AUTH_URL=https://host/login?api_key={}", RANDOM[:12]),
        ("auth_opts: password={}", "hunter22"),
        ("API_KEY_PROD={}\n", "abcdefghijkl"),
        ("DB_PASSWORD_2={}", "swordfish"),
        ("GITHUB_TOKEN_FOR_CI={}", RANDOM[:20]),
        ("ADMIN_PASSWORD={}\r\nPORT=1", "Tr0ub&dor3xyz"),
        (".env:3:DB_PASSWORD={}\n", "k9(Xq7Lm2Zr"),
        ("SECRET_KEY={}", "django-insecure-8f3(k2^a)=z@1x;9"),
        ("DB_PASSWORD='{}'", "%Kq81mZx0pLw7"),
        ("aws_secret_access_key = {}", "/" + RANDOM[:39]),
        ('api_key: str | None = "{}"', RANDOM[:12]),
        ("const apiKey: string = '{}';", RANDOM[:12]),
        ("**Password:** {}", "hunter2"),
        ("**Token**: `{}`", RANDOM[:12]),
        ("<password>{}</password>", "swordfish"),
        ("Cookie: {}", f"session={RANDOM[:20]}; theme=dark"),
        ("postgres://app:{}@db:5432/app", "p@ss"),
        ("redis://:{}@cache", "swordfish"),
        ("https://hooks.slack.com/services/{}", f"T000/B000/{RANDOM[:24]}"),
        (f"{BEGIN}\n{{}}\n{END}\nand then", f"{RANDOM}\n{RANDOM}\nAb=="),
        (f'"{BEGIN}\\n{{}}\\n{END}\\n"', f"{RANDOM}\\n{RANDOM}"),
        (f"{BEGIN}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{{}}\r\n{END}", f"{RANDOM}\r\n{RANDOM}"),
        (f"{BEGIN}\n{{}}\nis how it starts", RANDOM),
        (f"{{}}\n{END}", f"{RANDOM[9:]}\n{RANDOM}"),
    ],
)
def test_a_secret_is_known_by_what_stands_before_it(template, secret):
    masked = template.format(MASK)
    assert mask(template.format(secret)) == (masked, 1)
    assert mask(masked) == (masked, 0)


@pytest.mark.parametrize(
    "text",
    [
        "token = get_token(user)",
        "token = base64encode(raw)",
        "api_key = os.environ['API_KEY']",
        "connect(password=password, token=self.oauth2_token)",
        "def login(password: str, secret: Optional[bytes] = None):",
        "const apiKey = process.env.API_KEY;",
        "max_tokens=100000000",
        "sorted(rows, key=operator.itemgetter)",
        'key = "user-profile-v2"',
        'token = "identifier"',
        'TOKEN_VARIABLE = "GITHUB_TOKEN"; api_key = "OPENAI_API_KEY"',
        "API_KEY=$OPENAI_API_KEY TOKEN=${TOKEN} SECRET=<yours> PASSWORD=$(pass db)",
        "API_KEY=your-key-here",
        "SSH_PRIVATE_KEY=~/.ssh/id_ed25519",
        "password: ${{ secrets.PASSWORD }}",
        "PWD=/home/me/project2",
        "PWD=/home/u/k8s/e2e OLDPWD=/tmp/tmp.x7Kq2Lm9aB",
        "SECRET_KEY=load_key2(name)\nAPI_KEY=settings.keys[0],\nTOKEN=%TOKEN%",
        "KEY_ALGORITHM=ed25519 PASSWORD_HASHER=argon2id TOKEN_TYPE=bearer_token",
        f"API_KEY_ID={RANDOM[:20]}\nPASSWORD_FILE=secrets/db2.txt",
        "<key>CFBundleVersion</key> and login <password> then",
        f"public_key = '{RANDOM}'",
        "The password is required, and bearer authentication is off.",
        "scikit-learn; task-0123456789-0123456789-abc; .sk-fading-circle-of-the-spinner",
        "http://localhost:8080/@me and ssh://git@host:22/repo and db://user:${PASSWORD}@host",
        "commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b",
        f"A file that starts with {BEGIN} is a private key. The hash is {RANDOM}.",
    ],
)
def test_code_and_prose_about_secrets_stay_as_they_are(text):
    assert mask(text) == (text, 0)


def test_our_own_source_raises_no_alarm():
    sources = {path: path.read_text() for path in Path(forkmux.__file__).parent.rglob("*.py")}
    # A rehearsal gives its agent a dummy key.
    real = {path: text for path, text in sources.items() if path.name != "rehearsal.py"}
    assert len(real) > 50
    assert [path for path, text in real.items() if mask(text).secrets] == []


def test_a_password_named_in_one_turn_is_masked_in_all_and_counted_once():
    def turns(secret):
        run = Action(ActionKind.RUN, "shell", f"psql {secret}", f"{secret} was refused")
        return [
            Turn("postgres is down", (run, f"Is it {secret}?"), todos=(Todo(secret, False),)),
            Turn(f"DB_PASSWORD={secret}"),
        ]

    assert mask_turns(turns("hunter22")) == (turns(MASK), 1)
    assert mask("PASSWORD=postgres for postgres").text == f"PASSWORD={MASK} for postgres"


def test_many_secrets_that_start_alike_get_through():
    """With quadratic time, this would take minutes."""
    text = "".join(f"token: session_{n}x1\nid session_{n}x1\n" for n in range(20_000))
    assert mask(text) == (f"token: {MASK}\nid {MASK}\n" * 20_000, 20_000)


@given(st.text(), st.text())
def test_no_text_around_a_repeat_hides_it(before, after):
    assert "Kq81&mZx0" not in mask(f"DB_PASSWORD=Kq81&mZx0\n{before}Kq81&mZx0{after}").text


@given(st.text(), st.sampled_from(ISSUED), st.text())
def test_no_text_around_a_key_hides_it(before, key, after):
    assert key not in mask(f"{before} {key} {after}").text


@pytest.mark.parametrize(
    "unit",
    [
        "key",
        "key=",
        "key='",
        "KEY=",
        "KEY=a(",
        "key_",
        "key: a",
        "key>",
        "curl \\\n",
        "a://b:",
        "sk-",
        "eyJ",
        "curl ",
        "A",
        "a_",
        "_",
        "bearer ",
        BEGIN,
        " ",
    ],
)
def test_text_that_is_all_near_misses_gets_through(unit):
    """With quadratic time, these would take minutes."""
    text = "private key=" + unit * (100_000 // len(unit)) + "!"
    assert mask(f"{text} {ISSUED[0]}").text.endswith(f" {MASK}")
