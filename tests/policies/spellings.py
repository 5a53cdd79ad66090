"""Fake credentials as people write them. Every value is random and made at run time."""

import base64
import random
import re
import string
import uuid

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "a": ALNUM,
    "u": ALNUM + "-_",
    "h": "0123456789abcdef",
    "d": string.digits,
    "c": string.ascii_uppercase + string.digits,
    "l": string.ascii_lowercase + string.digits,
    "b": ALNUM + "+/",
}

# "a36" stands for 36 characters of alphabet "a". The spaces are dropped.
TOKENS = """
gh o_ a36 | gh s_ a36 | gl rt- u20 | gl dt- u20 | gl ptt- h40 | AS IA c16 | LT AI a20 | ya 29. u90
GOC SPX- u28 | xo xp- d12 - d12 - d13 - h32 | xa pp-1- c11 - d13 - h64 | rk _live_ a24 | wh sec_ a32
sq 0atp- u22 | shp at_ h32 | S K h32 | key - h32 | h32 -us d2 | d10 :A A u33 | M a23 . u6 . u38
dck r_pat_ u27 | ruby gems_ h48 | oy 2 l43 | AT ATT3 u180 | lin _api_ a40 | nt n_ d11 a35
sec ret_ a43 | fig d_ u40 | PM AK- h24 - h34 | NR AK- c27 | gl sa_ a32 _ h8 | snt rys_ b120
da pi h32 | dp .pt. a43 | pu l- h40 | a14 .atl asv1. a67 | sb p_ h40 | psc ale_tkn_ u43
tsk ey-auth- a12 - a32 | gs k_ a52 | r 8_ a37 | pp lx- a48 | xa i- a80 | s k- a48 | s k-or-v1- h64
xke ysib- h64 - a16 | pat a14 . h64 | a3 8Q ~ u34 | AGE-SEC RET-KEY-1 c58 | hv b. u100
sq u_ h40 | E AA a120 | nv api- u64 | acme _live_ a32 | zeta _sk_ a40 | $2 b$12$ a53
"""

# A file name, then its text. <P> is a password, <T> a token, <B> a block of base64.
PLACES = r'''
a.bat  set DB_PASSWORD=<P>
a.c  #define WIFI_PASSWORD "<P>"
a.c  static const char password[] = "<P>";
a.c  curl_easy_setopt(h, CURLOPT_USERPWD, "app:<P>");
a.c  if (strcmp(password, "<P>") == 0)
a.cfg  passwd:<P>
a.clj  {:user "app" :password "<P>"}
a.conf  proxy_set_header X-Api-Key <T>;
a.conf  fastcgi_param DB_PASSWORD <P>;
a.conf  SetEnv DB_PASSWORD <P>
a.conf  enable secret 0 <P>
a.conf  snmp-server community <P> RO
a.conf  user admin insecure-password <P>
a.cpp  const std::string kPassword{"<P>"};
a.cpp  std::string password("<P>");
a.cs  var c = "Server=db;User Id=sa;Password=<P>;Encrypt=true";
a.cs  var c = "Driver={x};Uid=sa;Pwd=<P>;";
a.cs  string password = @"<P>";
a.cs  public string Password { get; set; } = "<P>";
a.cs  new NetworkCredential("app", "<P>");
a.dart  final apiKey = r'<T>';
Dockerfile  RUN echo 'root:<P>' | chpasswd
Dockerfile  ARG NPM_TOKEN=<T>
a.erl  {password, <<"<P>">>}
a.ex  config :app, secret_key_base: "<T>"
a.ex  @api_key "<T>"
a.go  var dbPass string = `<P>`
a.go  cfg := Config{User: "app", Password: "<P>"}
a.go  var jwtKey = []byte("<T>")
a.go  sql.Open("mysql", "app:<P>@tcp(db:3306)/app")
a.go  req.SetBasicAuth("app", "<P>")
a.go  req.Header.Set("X-Api-Key", "<T>")
a.go  const apiToken string = "<T>"
a.go  os.Setenv("DB_PASSWORD", "<P>")
a.go  flag.String("password", "<P>", "db password")
a.go  Password:   "<P>",
a.go  password    string = "<P>"
a.gradle  storePassword "<P>"
a.html  <input type="password" name="pw" value="<P>">
a.http  X-Auth-Token: <T>
a.http  Cookie: sessionid=<T>; theme=dark
a.http  Proxy-Authorization: Token <T>
a.ini  DB_PASSWORD_PROD=<P>
a.ipynb  "api_key = \"<T>\"\n",
a.ipynb  "password = '<P>'\n",
A.java  private static final String DB_PASSWORD = "<P>";
A.java  dataSource.setPassword("<P>");
A.java  props.put("password", "<P>");
A.java  char[] password = "<P>".toCharArray();
A.java  DriverManager.getConnection(url, "app", "<P>");
A.java  new UsernamePasswordCredentials("app", "<P>");
A.java  @Value("${db.password:<P>}")
A.java  User.builder().username("app").password("<P>").build();
A.java  if (password.equals("<P>")) {
A.java  String url = "jdbc:oracle:thin:app/<P>@db.invalid:1521:x";
a.java  "-----BEGIN PRIV~ATE KEY-----\n" +⏎"<T>\n" +⏎"<T>\n" +⏎"-----END
a.java  String password =⏎    "<P>";
a.java  byte[] secret = new String("<P>").getBytes();
a.java  new SecretKeySpec("<P>".getBytes(), "AES")
a.java  keyStore.load(in, "<P>".toCharArray());
a.java  if ("<P>".equals(password))
a.js  const pw = process.env.DB_PASSWORD || '<P>';
a.js  auth: { user: 'app', pass: '<P>' }
a.js  if (password === '<P>') {
a.js  headers: { Authorization: 'Bearer ' + '<T>' }
a.js  const body = "{\"password\": \"<P>\"}";
a.js  jwt.sign(claims, '<T>');
a.js  !function(){var a={apiKey:"<T>",b:1}}();
a.js  const { password = '<P>' } = opts;
a.js  localStorage.setItem('token', '<T>');
a.js  app.use(session({ secret: '<P>' }))
a.js  new Sequelize('db', 'app', '<P>', {host})
a.js  cy.get('#password').type('<P>')
a.js  const auth = btoa('app:<P>');
a.json  {"name": "DB_PASSWORD", "value": "<P>"}
a.json  {"auths": {"registry.invalid": {"auth": "<T>"}}}
a.json  {"kty": "oct", "k": "<T><T>"}
a.json  {"password":⏎  "<P>"}
a.json  {"kind": "Secret", "data": {"first": "<T>"}}
a.kt  val apiKey: String? = "<T>"
a.lua  local password = [[<P>]]
a.m  NSString *password = @"<P>";
Makefile  DB_PASSWORD ?= <P>
a.md  **Password:** `<P>`
a.md  | password | <P> |
a.md  https://store.invalid/c?sv=2024&sig=<T>
a.md  https://disc~ord.com/api/webhooks/1234567890/<T>
a.md  -----BEGIN PGP PRIV~ATE KEY BLOCK-----⏎Version: 2⏎⏎<B>⏎=Ab3d⏎-----END PGP
a.md  -----BEGIN RSA PRIV~ATE KEY-----⏎Proc-Type: 4,ENCRYPTED⏎⏎<B>⏎-----END RSA
a.md  -----BEGIN PRIV~ATE KEY-----⏎<B>
a.md  Password: <P>
netrc.txt  machine api.invalid login app password <P>
npmrc.txt  //registry.invalid/:_authToken=<T>
pgpass.txt  db.invalid:5432:app:app:<P>
a.php  define('DB_PASSWORD', '<P>');
a.php  $config['smtp_pass'] = '<P>';
a.php  new PDO($dsn, 'app', '<P>');
a.php  'password' => env('DB_PASSWORD', '<P>'),
a.php  $password = <<<EOT⏎<P>⏎EOT;
a.pl  my $passwd = '<P>';
a.plist  <key>APIKey</key>⏎<string><T></string>
a.properties  db.password : <P>
a.properties  db.password <P>
a.properties  sasl.jaas.config=x required username="a" password="<P>";
a.ps1  $pw = ConvertTo-SecureString "<P>" -AsPlainText -Force
a.ps1  $env:DB_PASSWORD = '<P>'
a.py  requests.get(url, auth=("app", "<P>"))
a.py  server.login("app@corp.invalid", "<P>")
a.py  def connect(user="app", password="<P>"):
a.py  key = config("SECRET_KEY", default="<P>")
a.py  password = os.getenv("PW", "<P>")
a.py  password: SecretStr = SecretStr("<P>")
a.py  app.secret_key = b"<P>"
a.py  SECRET_KEY_FALLBACKS = [⏎    "<T>",⏎    "<T>",⏎]
a.py  API_TOKEN = (⏎    "<T>"⏎    "<T>"⏎)
a.py  password = \⏎    "<P>"
a.py  # the admin password is <P>
a.py  # password: <P>
a.py  parser.add_argument("--password", default="<P>")
a.py  run(["tool", "--password", "<P>"])
a.py  user, password = "app", "<P>"
a.py  PASSWORDS = {"app": "<P>"}
a.py  self._password = '<P>'
a.py  os.environ["AWS_SECRET_ACCESS_KEY"] = "<T>"
a.py  os.environ.setdefault("DB_PASS", "<P>")
a.py  conn = psycopg2.connect("host=db dbname=a user=app password=<P> sslmode=require")
a.py  password: Optional[str] = Field(default="<P>")
a.py  password: str = Field("<P>", env="X")
a.py  PASSWORD: Final = "<P>"
a.py  password = """⏎<P>⏎"""
a.py  openai.api_key = "<T>"
a.py  headers = {"Authorization": f"Bearer <T>"}
a.py  client = Client("ACabc", auth_token="<T>")
a.py  passwd = u'<P>'
a.py  "password": [⏎  "<P>"]
a.py  PASSWORD_FOR_ADMIN = "<P>"
a.py  password_admin = "<P>"
a.r  password <- "<P>"
a.rb  config = { :password => '<P>' }
a.rb  ENV['DB_PASSWORD'] ||= '<P>'
a.rb  ENV.fetch("DB_PASSWORD") { "<P>" }
a.rb  password '<P>'
a.rb  password = %q(<P>)
redis.conf  requirepass <P>
a.rs  let password = String::from("<P>");
a.rs  static SECRET: &'static str = r#"<P>"#;
a.rs  let pw = env::var("DB_PASSWORD").unwrap_or("<P>".into());
a.scala  val password: String = "<P>"
a.service  Environment="DB_PASSWORD=<P>"
a.sh  PGPASSWORD=<P> psql -h db
a.sh  : "${DB_PASSWORD:-<P>}"
a.sh  mysql -u root -p<P> app
a.sh  tool --password <P> --verbose
a.sh  tool --api-key=<T>
a.sh  sshpass -p '<P>' ssh host
a.sh  docker login -u app -p <P> registry.invalid
a.sh  echo "<P>" | docker login --password-stdin
a.sh  redis-cli -h cache -a <P>
a.sh  keytool -list -storepass <P>
a.sh  openssl rsa -passin pass:<P>
a.sh  curl -s \⏎  --user "app:<P>" https://api.invalid
a.sh  curl -H "PRIVATE-TOKEN: <T>" https://api.invalid
a.sh  curl "https://api.invalid/v1?access_token=<T>&page=2"
a.sh  kubectl create secret generic db --from-literal=password=<P>
a.sh  aws configure set aws_secret_access_key <T>
a.sh  git clone https://<T>@git.invalid/app.git
a.sh  java -Djavax.net.ssl.keyStorePassword=<P> -jar app.jar
a.sh  wget --http-password=<P> x
a.sh  docker run -e "MYSQL_ROOT_PASSWORD=<P>" mysql
a.sh  curl -d 'username=a&password=<P>' x
a.sh  curl -d '{"password":"<P>"}' x
a.sh  smbclient //h/s -U app%<P>
a.sh  vault login <T>
a.sh  gh secret set X --body <T>
a.sh  net user app <P> /add
a.sh  readonly DB_PASS='<P>'
a.sh  export DD_APP_KEY=<T>
a.sh  ftp://app:<P>@host/x
a.sql  CREATE USER 'app'@'%' IDENTIFIED BY '<P>';
a.sql  ALTER ROLE app ENCRYPTED PASSWORD '<P>';
a.sql  CREATE LOGIN app WITH PASSWORD = N'<P>';
a.sql  INSERT INTO users (name, password) VALUES ('app', '<P>');
a.sql  UPDATE users SET password = '<P>' WHERE id=1;
a.sql  SET PASSWORD FOR 'a'@'b' = PASSWORD('<P>');
a.sql  CREATE USER app⏎  IDENTIFIED BY '<P>';
a.swift  let clientSecret: String = "<T>"
a.tf  master_password = "<P>"
a.tf  variable "db_password" {⏎  type    = string⏎  default = "<P>"⏎}
a.tf  client_secret = <<EOT⏎<T>⏎EOT
a.tf  password = sensitive("<P>")
a.toml  url = "amqps://app:<P>@mq.invalid/"
a.toml  dsn = "https://<T>@o1.ingest.invalid/42"
a.ts  const token: string = process.env.TOKEN ?? "<T>";
a.ts  private readonly password: string | undefined = "<P>";
a.tsx  <Login password={"<P>"} />
a.txt  PuTTY-User-Key-File-3: ssh-rsa⏎Private-Lines: 4⏎<B>⏎Private-MAC: 0
a.vb  Dim password As String = "<P>"
wg0.conf  PrivateKey = <T>=
wpa.conf  psk="<P>"
a.xml  <Resource username="app" password="<P>"/>
a.xml  <property name="hibernate.connection.password"><P></property>
a.xml  <password><![CDATA[<P>]]></password>
a.xml  <name>db.password</name>⏎<value><P></value>
a.xml  <password>⏎  <P>⏎</password>
a.xml  <add name="x" connectionString="Data Source=.;Password=<P>;User ID=sa" />
a.xml  <string name="api_key" translatable="false"><T></string>
a.xml  <wsse:Password Type="x"><P></wsse:Password>
a.xml  <meta-data android:name="com.x.API_KEY"⏎   android:value="<T>"/>
a.yml  password: |⏎  <P>⏎user: app
a.yml  private_key: >-⏎  <T>⏎  <T>⏎user: app
a.yml  password:⏎  <P>
a.yml  environment:⏎  - POSTGRES_PASSWORD=<P>
a.yml  db: {user: app, password: <P>}
a.yml  password: &shared <P>
a.yml  ansible_become_pass: <P>  # rotate
a.yml  client-key-data: <T>
a.yml  kind: Secret⏎data:⏎  first: <T>⏎  conf: |⏎    <P>
a.yml  stringData:⏎  dsn: "<P>"⏎kind: Secret⏎---⏎kind: Pod
a.yml  - name: API_KEY⏎  value: "<T>"
a.yml  "password": '<P>'
a.yml  - value: <P>⏎  name: DB_PASSWORD
a.yml  command: ["redis-server", "--requirepass", "<P>"]
a.yml  args:⏎  - --password⏎  - <P>
a.yml  command: redis-server --requirepass <P>
a.yml  RABBITMQ_DEFAULT_PASS: <P>
a.yml  password: !!str <P>
a.yml  password: "{{ pw | default('<P>') }}"
a.yml  DBPassword:⏎  Type: String⏎  Default: <P>
a.yml  token: <T>
a.yml  passwords:⏎  - <P>⏎  - <P>
a.yml  password: <P> # not the real one
  my password is <P>, why can I not sign in?
  The password for the staging database is <P>.
  I tried with token <T> and got a 401
  is "<P>" the right password?
'''


def password(rng):
    if rng.random() < 0.5:
        words = rng.sample(["Copper", "lantern", "Meadow", "otter", "Quartz", "saffron"], 2)
        return "".join(words) + str(rng.randrange(10, 9999)) + rng.choice(["", "!", "#x"])
    characters = rng.choices(string.digits, k=2) + rng.choices(ALNUM, k=rng.randrange(10, 20))
    rng.shuffle(characters)
    return rng.choice(string.ascii_letters) + "".join(characters)


def token(rng):
    return rng.choice(
        [
            "".join(rng.choices(ALNUM, k=39)) + rng.choice(string.digits),
            rng.randbytes(20).hex(),
            str(uuid.UUID(bytes=rng.randbytes(16))),
        ]
    )


def block(rng):
    return base64.encodebytes(rng.randbytes(rng.randrange(200, 400))).decode().strip()


def vendor_token(rng, shape):
    def expand(part):
        run = re.fullmatch(r"([auhdclb])(\d+)", part)
        return "".join(rng.choices(ALPHABETS[run[1]], k=int(run[2]))) if run else part

    return "".join(map(expand, shape.split()))


def spellings(seed):
    """Yields a path, a text, and the secrets in that text."""
    rng = random.Random(seed)
    for shape in re.split(r"[|\n]", TOKENS.strip()):
        secret = vendor_token(rng, shape)
        yield "client.py", f'client = make("{secret}")\n', [secret]
    for line in PLACES.strip("\n").split("\n"):
        path, _, template = line.replace("⏎", "\n").replace("~", "").partition("  ")
        yield path, *_fill(rng, template + "\n")


def _fill(rng, template):
    secrets = []

    def make(slot):
        encoded = "PRIVATE KEY" in template or '"k"' in template
        maker = {"P": password, "T": token, "B": block}[slot[1]]
        secrets.append(vendor_token(rng, "a64") if encoded and maker is token else maker(rng))
        return secrets[-1]

    return re.sub(r"<([PTB])>", make, template), secrets


def survives(secret, shown):
    """Whether any eight characters in a row of the secret are still there."""
    runs = (line[at : at + 8] for line in secret.split("\n") for at in range(len(line) - 7))
    return any(run in shown for run in runs)
