"""Write the tuning and held-out task files: topics named after the stored webs' labels, with seeded examples."""

import json
import random

from benchmarks.webs import TASKS, Task, records

# Topic words, then labels. Entries alternate between the two files; none repeats a topic of ../shared.
TOPICS = {
    "wiki": """
        chemical elements: Chemical_elements | mammals: Mammals | astronomy: Space_Astronomy | religion: Religion
        food and agriculture: Food_and_agriculture | plants: Plants | politics and government: Politics_and_government
        business and economics: Business_Studies | geology: Geology_and_geophysics | computing: IT
        dinosaurs: Dinosaurs | architecture: Architecture | writers: Writers_and_critics | languages: Languages
        military history and war: Military_History_and_War, World_War_II, Pre_1900_Military
        weather and climate: Climate_and_the_Weather | art: Art, Artists | films: Films
        philosophy: Philosophy, Philosophers | spaceflight: Space_transport | television: Television
        Africa: African_Geography, African_Countries | US presidents: USA_Presidents | novels: Novels
        physics: General_Physics, Electricity_and_Electronics, Astronomers_and_physicists
        chemical compounds: Chemical_compounds | insects, reptiles and fish: Insects_Reptiles_and_Fish
        ancient history and mythology: Ancient_History_Classical_History_and_Mythology
        British monarchs: Monarchs_of_Great_Britain | games: Games, Computer_and_Video_games
        hurricanes: Storms | theatre: Theatre | engineering: Engineering | law: Law
    """,
    "arch": """
        laptops: Laptops | virtualization: Virtualization | gaming: Gaming
        programming languages: Programming languages
        desktop environments: Desktop environments | window managers: Window managers | audio: Audio, Sound
        boot process: Boot process | web applications: Web applications | input devices: Input devices
        package management: Package management | cryptography: Cryptography | instant messaging: Instant messaging
        DNS: Domain Name System | servers: Servers | kernel: Kernel | VPN: Virtual Private Network
        web browsers: Web browser | terminal emulators: Terminal emulators | version control: Version control system
        graphics: Graphics | localization: Localization | power management: Power management | backup: Backup
    """,
    "webkb": "graduate student: student | research project: project",
}


# The real sites' other tags, none of which is a topic of ../shared. Each is set with and without its section.
SITE_TOPICS = {
    "seth": """education: education | omega-3: omega-3 | human evolution: human-evolution | Jane Jacobs: jane-jacobs
        academic fraud: academic-fraud | depression: mood-disorders | autism: autism""",
    "reilly": """mystery: mystery | history: history | fantasy: fantasy | films: movies | Seattle: seattle
        Ireland: ireland | programming: programming""",
    "enchufa2": "tecnología: tecnologia | ciencia: ciencia | informática: tecnico",
    "phase5": "Philosophie: am-rande-der-philosophie | Politiker: politikerbild",
    "eiga": """犯罪: 犯罪 | コメディ: コメディ | アクション: アクション
        ドキュメンタリー: ドキュメンタリー | ロマンス: ロマンス""",
    "prenses": "politika: politika | felsefe: felsefe | bilim: bilim | edebiyat: edebiyat | sinema: sinema",
}


UNSTRIPPABLE = ("eiga",)  # Its index of tags lists every post under their names, which would give the answer away.


def tasks_of(web: str, table: str) -> list[Task]:
    pages, tasks = records(web)[1:], []
    for entry in (entry.strip() for line in table.splitlines() for entry in line.split("|") if entry.strip()):
        topic, _, names = entry.partition(": ")
        labels = names.split(", ")
        wanted = [page["url"] for page in pages if set(labels) & set(page["labels"])]
        tasks.append({"web": web, "topic": topic, "labels": labels, "examples": random.Random(topic).sample(wanted, 3)})
    return tasks


def main() -> None:
    wikis = [tasks_of(web, table) for web, table in TOPICS.items()]
    sites = [task for web, table in SITE_TOPICS.items() for task in tasks_of(web, table)]
    files = {
        "tuning": [task for tasks in wikis for task in tasks[::2]],
        "held-out": [task for tasks in wikis for task in tasks[1::2]],
        "site-tuning": [
            task | {"bare": bare}
            for task in sites
            for bare in (False, True)
            if not (bare and task["web"] in UNSTRIPPABLE)
        ],
    }
    for name, tasks in files.items():
        TASKS[name].write_text("[\n" + ",\n".join(json.dumps(task) for task in tasks) + "\n]\n")


if __name__ == "__main__":
    main()
