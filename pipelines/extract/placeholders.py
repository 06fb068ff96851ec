"""Recognizes what a program, not a person, put where a title or an author belongs."""

import re
import unicodedata

FIRST_UNSPACED_LETTER = "\u0e00"  # Thai begins here, and Korean, Japanese and Chinese come later.
END_OF_WORD = r"(?![a-z\u0370-\u06ff])"


def _folded(text: str) -> str:
    """The text in lower case and without accents."""
    return "".join(one for one in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(one))


def _made_only_of(words: str) -> re.Pattern[str]:
    """A pattern for folded text that has nothing but these words, punctuation and a counter."""
    longest_first = sorted(set(_folded(words).split()), key=len, reverse=True)
    # A word must end, or short ones would spell others, except in the scripts that have no spaces.
    choices = (word if word >= FIRST_UNSPACED_LETTER else word + END_OF_WORD for word in longest_first)
    return re.compile(rf"[\W_]*+(?:(?:{'|'.join(choices)})[\W_]*+)++(?:\d{{1,3}}\W*)?")


OFFICE_PROGRAMS = "microsoft ms office word excel powerpoint libreoffice openoffice google adobe"
# The words from which programs make their default titles, a line to a meaning.
DEFAULT_TITLE = _made_only_of(f"""{OFFICE_PROGRAMS} pdf html keynote
    untitled unnamed unknown none null unspecified default unbenannt unbenanntes unbenannte naamloos
    naamloze namnlös namnlöst unavngivet nimetön névtelen adsız başlıksız
    безымянный 無題 无标题 未命名 無標題 名称未設定
    no without sans sin senza sem ohne kein geen zonder utan uden uten bez fără tanpa без χωρίς بدون بلا ללא 없음 없는
    de del della di do du la van programu aplikace w του της ל של の
    new blank empty neu neues neue nouveau nouvelle nuevo nueva nuovo nuova novo nova nieuw nieuwe nytt ny nowy nový
    новый новая новий 新建 新規 新しい 새
    title name titel titre nom título nombre titolo nome tytuł tytułu názvu titlu otsikko cím başlık judul названия
    имени заголовок назви τίτλο τίτλος عنوان כותרת 标题 標題 タイトル 제목
    document dokument documento dokumentum asiakirja belge dokumen документ έγγραφο مستند מסמך เอกสาร 文档 文件 文書
    ドキュメント 문서
    presentation präsentation presentación presentazione apresentação presentatie presentasjon præsentation prezentacja
    prezentace prezentácia prezentare esitys bemutató sunu sunusu presentasi презентация презентація παρουσίαση عرض
    تقديمي מצגת งานนำเสนอ
    演示文稿 簡報 プレゼンテーション 프레젠테이션
    slide folie diapositive diapositiva diapositivo dia slajd snímek lysbilde slayt слайд διαφάνεια شريحة الشريحة
    שקופית 幻灯片 投影片 スライド 슬라이드
    sheet worksheet spreadsheet table tabelle blatt feuil feuille calcul hoja cálculo foglio planilha folha blad
    arkusz hárok foaie taul munka munkalap sayfa lembar лист таблица аркуш φύλλο
    ورقة גיליון แผ่นงาน 工作表 シート 시트
    book workbook mappe classeur libro livro zeszyt sešit книга
    工作簿 活頁簿 통합
    page seite página pagina страница drawing database""")
# Any word with a 1 stuck to it is a program's first new file or sheet, whatever the language.
FIRST_OF_ITS_KIND = re.compile(r"[^\W\d_]{4,}1")
# A printer driver or a converter stores the name of the file that it was given.
FILE_NAME = re.compile(
    r"microsoft (?:office )?(?:word|excel|powerpoint) - .*"
    r"|.*\w\.(?:docx?|xlsx?|pptx?|od[tsp]|rtf|txt|pdf|e?ps|dvi|tex|indd|qx[dp]|cdr|psd|dwg|vsdx?|tiff?|jpe?g|png|tmp)"
)
PROMPT = re.compile(r"about:blank|\[?(?:click (?:here )?to (?:add|edit)|(?:type|enter|insert) (?:the|your)) .*title.*")

# The words from which programs and fresh installations make the name of their user.
DEFAULT_AUTHOR = _made_only_of(f"""{OFFICE_PROGRAMS} windows corporation de di do van
    user benutzer anwender utilisateur usuario utente usuário utilizador gebruiker användare bruger bruker käyttäjä
    użytkownik uživatel felhasználó kullanıcısı пользователь користувач χρήστης 用户 使用者 ユーザー 사용자
    admin administrator administrateur administrador amministratore администратор owner root author autor auteur
    anonymous unknown unspecified none null default registered valued customer pc""")
PROGRAM = re.compile(
    r"(?:python-\w+|openpyxl|xlsxwriter|apache poi|php(?:excel|word|spreadsheet|presentation|office)|sheetjs|exceljs"
    r"|epplus|closedxml|npoi|aspose|docx4j|pptxgenjs|reportlab|itext(?:sharp)?|tcpdf|[fm]pdf|jspdf"
    r"|wkhtmltopdf|pdfcreator|camscanner|scansnap"
    r"|pscript5?|ghostscript|(?:pdf|xe|lua)?latex|pdftex|matplotlib|crystal reports|jasperreports"
    r"|abbyy|(?:adobe )?(?:acrobat|indesign|illustrator|photoshop)|libreoffice|openoffice|wps office|canva)"
    r"(?![^\W\d]).*"
)
MAX_LENGTH = 300


def is_placeholder_title(title: str) -> bool:
    """Whether a title is a program's default, such as `Untitled`, `Tabelle1` or `Présentation PowerPoint`."""
    folded = _folded(title[:MAX_LENGTH])
    return any(pattern.fullmatch(folded) for pattern in (DEFAULT_TITLE, FIRST_OF_ITS_KIND, FILE_NAME, PROMPT))


def is_placeholder_author(author: str) -> bool:
    """Whether an author is a program or a default account, such as `openpyxl` or `Microsoft Office User`."""
    folded = _folded(author[:MAX_LENGTH])
    return bool(DEFAULT_AUTHOR.fullmatch(folded) or PROGRAM.fullmatch(folded))
