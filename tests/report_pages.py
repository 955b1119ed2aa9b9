"""Reads and drives the page that `report` writes."""


def texts(page, selector):
    return page.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)


def rows(page, table):
    """By heading. A quantity is its exact value, so times are in nanoseconds."""
    return page.execute_script("""
        const table = document.getElementById(arguments[0]);
        const valueOf = (cell) => (cell.dataset.v === undefined ? cell.textContent : Number(cell.dataset.v));
        return [...table.tBodies[0].rows].map((row) => Object.fromEntries(
            [...row.cells].map((cell) => [table.tHead.rows[0].cells[cell.cellIndex].textContent, valueOf(cell)])));""",
                               table)


def facts(page):
    """Those of the explorer, likewise."""
    return page.execute_script("""
        return Object.fromEntries([...document.querySelectorAll("#explorer dd")].map((fact) =>
            [fact.previousSibling.textContent, fact.dataset.v ? Number(fact.dataset.v) : fact.textContent]));""")


def navigate(page, action):
    """Does what changes the page's address, and waits until the page has followed."""
    page.execute_script("window.moved = new Promise((done) => addEventListener('hashchange', () => done()))")
    action()
    page.execute_async_script("moved.then(arguments[0])")


def follow(page, selector):
    navigate(page, page.find_element("css selector", selector).click)


def point_at(page, element, across=0.5, down=0.5):
    """Moves the pointer to a fraction of an element, or of a picture's plot. Returns the tooltip."""
    from selenium.webdriver import ActionChains

    x, y = page.execute_script("""
        const [element, across, down] = arguments;
        element.scrollIntoView({block: "center"});
        const box = element.getBoundingClientRect(), scale = box.width / (element.viewBox?.baseVal.width ?? box.width);
        const plot = element.dataset.plot?.split(" ").map(Number);
        const [left, top, right, bottom] = plot ?? [0, 0, box.width, box.height];
        return [scale * (left + across * (right - left)) - box.width / 2,
                scale * (top + down * (bottom - top)) - box.height / 2];""", element, across, down)
    page.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    ActionChains(page, duration=0).move_to_element_with_offset(element, round(x), round(y)).perform()
    return page.find_element("id", "tip").text


def click_at_pointer(page):
    from selenium.webdriver import ActionChains

    navigate(page, ActionChains(page, duration=0).click().perform)
